// The kernel that sums the structural dissimilarity of two images.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

constexpr int kSsimRadius = 5;
constexpr int kSsimWindow = 2 * kSsimRadius + 1;
constexpr int kSsimMoments = 4;
/// A loss, 1 - SSIM, is summed in fixed point with this scale, so the order of the sum does not matter.
constexpr float kSsimLossUnits = 1 << 23;

/// The window of Wang et al. (2004): a Gaussian of sigma 1.5, whose 11 weights add up to 1.
WARPIX_HD constexpr double ssimWeight(int distance) {
  constexpr double kWeights[] = {0.2660117248617943,  0.21300553771125366,  0.1093606895097,
                                 0.03600077212843082, 0.007598758135239184, 0.0010283800844791099};
  return kWeights[distance];
}

#include "kernels/compare/ssim_formulas.inl"

/// f32 samples may be far above white, where a variance in floats would be all rounding error.
template <class T>
using SsimReal = std::conditional_t<std::is_same_v<T, float>, double, float>;

/// Adds up 1 - SSIM over each channel of each window that lies wholly inside the images. A sample that is not
/// finite counts as 0. Channels stay interleaved, so a window's taps are a pixel's samples apart.
struct SsimKernel {
  static constexpr const char* kName = "ssim";
  /// The CPU's tiles, in windows. The losses of a column of one fit an int32.
  static constexpr int kTileWidth = 128;
  static constexpr int kTileHeight = 64;

  /// Of one shape, and at least a window in size.
  ImageView first;
  ImageView second;
  /// Null, or 8-bit with the images' size and channels: a window whose centre is not 0 here is left out.
  ImageView ignored;
  /// Starts at 0.
  uint64_t* loss = nullptr;

  /// The windows across, counting each channel, and down.
  WARPIX_HD int64_t columns() const {
    return int64_t(first.shape.width - 2 * kSsimRadius) * first.shape.channels;
  }
  WARPIX_HD int rows() const { return first.shape.height - 2 * kSsimRadius; }
  WARPIX_HD size_t tileRows() const { return divideRoundingUp(rows(), kTileHeight); }
};

void launch(const SsimKernel& kernel, ThreadPool& threads);
void launch(const SsimKernel& kernel, CudaStream stream);

}  // namespace warpix
