#pragma once

#include "core/matrix3.hpp"

namespace warpix {

/// A point of an input, and the point of a reference that is said to show the same.
struct PointPair {
  Point from;
  Point to;
};

}  // namespace warpix
