// The two kernels that weigh a pixel's neighbours: first down the columns, then along the rows, in floats.
#pragma once

#include "kernels/common/border.hpp"
#include "kernels/common/sample.hpp"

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

/// Source and target have one shape. The filter is a sum of terms, each a column of weights times a row, and
/// each one pixel lower than the last: one term if it is separable, and otherwise one for each of its rows.
struct ConvolveKernel {
  static constexpr const char* kName = "convolve";
  /// A row of a tile with its halo then fits the shared memory of any GPU.
  static constexpr int kMaxSide = 2049;

  ImageView source;
  ImageView target;
  /// A constant border is 0.
  Border border;
  int terms;
  /// All terms share the column.
  const float* column;
  int columnTaps;
  const float* rows;
  int rowTaps;
  float divisor;

  /// The filter's reach to the left of a pixel, and above it.
  WARPIX_HD int left() const { return rowTaps / 2; }
  WARPIX_HD int above() const { return (terms + columnTaps - 1) / 2; }
};

void launch(const ResizeKernel& kernel, ThreadPool& threads);
void launch(const ResizeKernel& kernel, CudaStream stream);
void launch(const ConvolveKernel& kernel, ThreadPool& threads);
void launch(const ConvolveKernel& kernel, CudaStream stream);

#include "kernels/filters/taps_formulas.inl"

}  // namespace warpix
