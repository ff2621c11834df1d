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

/// No filter has more where it is not widened.
constexpr int kMostEnlargingTaps = 8;

/// A faster way for the CPU to widen integers without alpha. False if it does not suit the kernel.
bool tryEnlarging(const ResizeKernel& kernel, ThreadPool& threads);

/// A ResizeKernel whose spans may move back from one pixel to the next.
struct UnorderedResizeKernel {
  static constexpr const char* kName = "separable warp";

  ResizeKernel resize;
};

void launch(const UnorderedResizeKernel& kernel, ThreadPool& threads);
void launch(const UnorderedResizeKernel& kernel, CudaStream stream);

}  // namespace warpix
