// The kernel that takes the median of each sample's 3x3 or 5x5 window.
#pragma once

#include "kernels/common/border.hpp"
#include "kernels/pixels/level_counts.hpp"

namespace warpix {

/// Source and target have one shape, with fewer than 2^30 samples in a row. NaN stays, and is left out of its
/// neighbours' windows.
struct WindowMedianKernel {
  static constexpr const char* kName = "window median";

  ImageView source;
  ImageView target;
  int side;
  /// A constant border is 0.
  Border border;
};

void launch(const WindowMedianKernel& kernel, ThreadPool& threads);
void launch(Batch<WindowMedianKernel> batch, CudaStream stream);

/// Floats are sorted as their orderedBits(), with this for any NaN. It is the greatest, and a NaN's too.
constexpr int32_t kNanKey = INT32_MAX;

#include "kernels/pixels/median_formulas.inl"

/// For a window of floats with a NaN: the median of the others, or the mean of their middle two.
WARPIX_HD float medianAroundNan(const WindowMedianKernel& kernel, int sample, int y) {
  const ImageShape& shape = kernel.source.shape;
  if (std::isnan(kernel.source.row<float>(y)[sample])) return toSample<float>(NAN);
  float sorted[25];
  int count = 0;
  for (int i = 0; i < kernel.side * kernel.side; ++i) {
    const int row = borderIndex(y + i / kernel.side - kernel.side / 2, shape.height, kernel.border);
    const int x =
        borderIndex(sample / shape.channels + i % kernel.side - kernel.side / 2, shape.width, kernel.border);
    const float value =
        row < 0 || x < 0 ? 0 : kernel.source.row<float>(row)[x * shape.channels + sample % shape.channels];
    if (std::isnan(value)) continue;
    int place = count++;
    for (; place > 0 && value < sorted[place - 1]; --place) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  return toSample<float>(count % 2 == 1 ? sorted[count / 2]
                                        : sorted[count / 2 - 1] / 2 + sorted[count / 2] / 2);
}

}  // namespace warpix
