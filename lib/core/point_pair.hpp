#pragma once

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// A correspondence: a point of an input and its putative match in a reference.
struct PointPair {
  Point from;
  Point to;
};

}  // namespace warpix
