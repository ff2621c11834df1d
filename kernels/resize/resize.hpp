// The kernel that resizes an image with a separable filter.
#pragma once

#include "kernels/filters/taps.hpp"
#include "kernels/resize/weights.hpp"

namespace warpix {

/// Source and target differ in size alone, and have 1 to 4 channels. Colour is weighted by alpha.
struct ResizeKernel {
  static constexpr const char* kName = "resize";

  ImageView source;
  ImageView target;
  AxisTaps across;
  AxisTaps down;
};

void launch(const ResizeKernel& kernel, ThreadPool& threads);
void launch(Batch<ResizeKernel> batch, CudaStream stream);

}  // namespace warpix
