// The kernel that finds edges (Canny 1986), with the choices of OpenCV's: 3x3 Sobel derivatives over a
// replicated border, the channel with the steepest slope, and four directions.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {

/// The source has no gaps but NaN, beside which there is no slope. The target is 8-bit grey.
struct CannyKernel {
  static constexpr const char* kName = "canny";
  /// What the target holds. A weak pixel ends as an edge if others join it to one, and otherwise as 0.
  static constexpr uint8_t kWeak = 1;
  static constexpr uint8_t kEdge = 255;

  ImageView source;
  ImageView target;
  /// The squared slope of a weak pixel is above the first, and that of an edge above the second.
  float low;
  float high;
  /// For a GPU: a word for each pixel, and one more.
  uint32_t* parents;

  /// Of equal slopes the first wins, and OpenCV has blue first.
  WARPIX_HD int channelInTurn(int turn) const {
    return source.shape.colourChannels() == 3 && turn < 3 ? 2 - turn : turn;
  }
};

void launch(const CannyKernel& kernel, ThreadPool& threads);
void launch(Batch<CannyKernel> batch, CudaStream stream);

#include "kernels/pixels/canny_formulas.inl"

}  // namespace warpix
