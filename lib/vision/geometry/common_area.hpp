// The part of a canvas that several warped images all cover.
#pragma once

#include <vector>

#include "kernels/common/matrix3.hpp"

namespace warpix {

class CommonArea {
 public:
  struct Box {
    int left = 0;
    int top = 0;
    Size size;
  };

  explicit CommonArea(Size canvas);

  /// Keeps the pixels whose source lies `margin` inside the outer pixel centres of an image that `map` puts
  /// on the canvas, and on the side of its horizon that holds its centre.
  void intersect(const Matrix3& map, Size image, int margin = 0);

  /// The upright rectangle of the most pixels that is left, the highest of equals. Nothing if none is.
  std::optional<Box> largestBox() const;

 private:
  /// The area is convex, so each row keeps one run of pixels.
  struct Run {
    int first;
    int last;
  };

  std::vector<Run> rows_;
};

}  // namespace warpix
