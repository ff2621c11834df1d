// The kernel that resizes an image with a separable filter.
#pragma once

#include "kernels/filters/taps.hpp"

namespace warpix {

/// The source pixels that make one target pixel along an axis. They lie inside the image.
struct TapSpan {
  int first;
  int count;
};

struct AxisTaps {
  const TapSpan* spans;
  /// `pitch` for each span.
  const float* weights;
  int pitch;

  WARPIX_HD const float* weightsOf(int index) const { return weights + size_t(index) * pitch; }
};

/// Source and target differ in size alone. Colour is weighted by alpha.
struct ResizeKernel {
  static constexpr const char* kName = "resize";

  ImageView source;
  ImageView target;
  AxisTaps across;
  AxisTaps down;
  /// For the GPU: one or more rows of floats, with the source's width and channels.
  ImageView scratch;
};

void launch(const ResizeKernel& kernel, ThreadPool& threads);
void launch(const ResizeKernel& kernel, CudaStream stream);

}  // namespace warpix
