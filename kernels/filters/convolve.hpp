// The kernel that convolves an image with a filter of any size.
#pragma once

#include "kernels/common/border.hpp"
#include "kernels/filters/taps.hpp"

namespace warpix {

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

void launch(const ConvolveKernel& kernel, ThreadPool& threads);
void launch(const ConvolveKernel& kernel, CudaStream stream);

}  // namespace warpix
