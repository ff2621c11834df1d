// The warpix library. Include this header, and name what it declares as warpix::NAME.
//
// x runs right and y down, pixel centres are at integers, and angles are degrees, counter-clockwise as
// displayed. Every device gives the same bytes.
#pragma once

#include "warpix/v1/features.hpp"
#include "warpix/v1/pixels.hpp"

namespace warpix {

using namespace v1;

}  // namespace warpix
