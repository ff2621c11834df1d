// The kernel that convolves an image with a filter of any size.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/border.hpp"
#include "kernels/filters/taps.hpp"

namespace warpix {

/// Source and target have one shape. The filter is a sum of terms, each a column of weights times a row, and
/// each one pixel lower than the last: one term if it is separable, and otherwise one for each of its rows.
struct ConvolveKernel {
  static constexpr const char* kName = "convolve";
  /// A row of a tile with its halo then fits the shared memory of any GPU.
  static constexpr int kMaxSide = 2049;
  static constexpr int kSmallSide = 3;

  ImageView source;
  ImageView target;
  /// A constant border is 0.
  Border border;
  int terms;
  /// All terms share the column, which is {1} if they are several.
  const float* column;
  int columnTaps;
  const float* rows;
  int rowTaps;
  float divisor;

  WARPIX_HD int height() const { return terms + columnTaps - 1; }
  /// The filter's reach to the left of a pixel, and above it.
  WARPIX_HD int left() const { return rowTaps / 2; }
  WARPIX_HD int above() const { return height() / 2; }
  bool fitsIn(int side) const { return rowTaps <= side && height() <= side; }
  /// Otherwise they travel with the launch, and stay in the host's memory.
  bool needsWeightsOnGpu() const { return !fitsIn(terms == 1 ? kBlockTaps : kSmallSide); }
};

void launch(const ConvolveKernel& kernel, ThreadPool& threads);
void launch(Batch<ConvolveKernel> batch, CudaStream stream);

}  // namespace warpix
