// Finding the tiles that an object touches, without trying them all.
#pragma once

#include <numeric>

#include "core/object_shape.hpp"

namespace warpix {

/// For boxes of similar widths. A query looks at the columns of them that it touches.
class BoxIndex {
 public:
  explicit BoxIndex(std::vector<BoundingBox> boxes) : boxes_(std::move(boxes)), order_(boxes_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](size_t i) { return boxes_[i].left; });
    for (const BoundingBox& box : boxes_) widest_ = std::max(widest_, box.right - box.left);
  }

  /// Their places, in rising order.
  std::vector<size_t> touching(const BoundingBox& box) const {
    std::vector<size_t> found;
    auto at =
        std::ranges::lower_bound(order_, box.left - widest_, {}, [&](size_t i) { return boxes_[i].left; });
    for (; at != order_.end() && boxes_[*at].left <= box.right; ++at) {
      if (!boxes_[*at].intersection(box).empty()) found.push_back(*at);
    }
    std::ranges::sort(found);
    return found;
  }

 private:
  std::vector<BoundingBox> boxes_;
  std::vector<size_t> order_;
  double widest_ = 0;
};

}  // namespace warpix
