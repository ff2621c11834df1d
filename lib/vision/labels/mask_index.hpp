// Reading a part of a run-length mask, without walking all its runs.
#pragma once

#include <numeric>

#include "core/object_shape.hpp"

namespace warpix {

class MaskIndex {
 public:
  explicit MaskIndex(const RunLengthMask& mask)
      : height_(mask.size.height), area_(mask.area()), bounds_(mask.bounds()), ends_(mask.counts.size()) {
    std::partial_sum(mask.counts.begin(), mask.counts.end(), ends_.begin());
  }

  uint64_t area() const { return area_; }
  const BoundingBox& bounds() const { return bounds_; }

  /// Calls `visit(from, end)` for each run of the object in column `x`, cut to the rows from `top` to before
  /// `bottom`.
  template <class Visit>
  void forEachRun(int x, int top, int bottom, const Visit& visit) const {
    const uint64_t column = uint64_t(x) * height_, last = column + bottom;
    uint64_t at = column + top;
    for (size_t i = std::ranges::upper_bound(ends_, at) - ends_.begin(); i < ends_.size() && at < last; ++i) {
      const uint64_t end = std::min(ends_[i], last);
      if (i % 2 == 1) visit(int(at - column), int(end - column));
      at = end;
    }
  }

 private:
  uint64_t height_;
  uint64_t area_;
  BoundingBox bounds_;
  /// Of each run, in pixels from the start.
  std::vector<uint64_t> ends_;
};

}  // namespace warpix
