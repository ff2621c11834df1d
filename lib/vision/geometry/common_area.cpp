#include "vision/geometry/common_area.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpix {

CommonArea::CommonArea(Size canvas) : rows_(canvas.height, {0, canvas.width - 1}) {}

void CommonArea::intersect(const Matrix3& map, Size image, int margin) {
  // Rounding should not cost a whole row.
  const double outset = 1e-6 - margin;
  const std::optional<Matrix3> inverse = map.dividedBy(map.depthAt(image.centre())).inverse();
  if (!inverse) return rows_.clear();
  const double sides[4][3] = {
      {1, 0, outset}, {0, 1, outset}, {-1, 0, image.width - 1 + outset}, {0, -1, image.height - 1 + outset}};
  for (const auto& side : sides) {
    // On the canvas, the inside of this edge is where line . (x, y, 1) is not negative.
    double line[3];
    for (int i = 0; i < 3; ++i)
      line[i] = side[0] * (*inverse)[i] + side[1] * (*inverse)[3 + i] + side[2] * (*inverse)[6 + i];
    for (size_t y = 0; y < rows_.size(); ++y) {
      Run& run = rows_[y];
      const double atZero = line[1] * double(y) + line[2];
      if (run.first > run.last || (line[0] == 0 && atZero >= 0)) continue;
      if (line[0] > 0) {
        run.first = int(std::clamp(std::ceil(-atZero / line[0]), double(run.first), run.last + 1.0));
      } else {
        run.last = line[0] == 0
                       ? run.first - 1
                       : int(std::clamp(std::floor(-atZero / line[0]), run.first - 1.0, double(run.last)));
      }
    }
  }
}

std::optional<CommonArea::Box> CommonArea::largestBox() const {
  std::optional<Box> best;
  int64_t bestPixels = 0;
  const auto height = int(rows_.size());
  for (int top = 0; top < height; ++top) {
    Run run = rows_[top];
    for (int bottom = top; bottom < height; ++bottom) {
      run = {std::max(run.first, rows_[bottom].first), std::min(run.last, rows_[bottom].last)};
      const int64_t width = run.last - run.first + 1;
      if (width * (height - top) <= bestPixels) break;
      if (width * (bottom - top + 1) <= bestPixels) continue;
      bestPixels = width * (bottom - top + 1);
      best = Box{run.first, top, {int(width), bottom - top + 1}};
    }
  }
  return best;
}

}  // namespace warpix
