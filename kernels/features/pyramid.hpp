// The two steps that make the levels of an image pyramid. Images have one channel of u8 or u16.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/border.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {

/// Linear interpolation at `origin + step * i` along both axes, with the edges replicated.
struct ScaleLevelKernel {
  static constexpr const char* kName = "pyramid scale";
  /// One pixel, in the units of `origin` and `step`.
  static constexpr int kUnit = 1 << 16;

  ImageView source;
  ImageView target;
  int origin = 0;
  int step = kUnit;
};

/// A symmetric separable filter, columns first, with Reflect101 borders.
struct BlurLevelKernel {
  static constexpr const char* kName = "pyramid blur";
  static constexpr int kMaxRadius = 8;

  ImageView source;
  ImageView target;
  /// If it has data, it gets the target's even pixels of the even rows.
  ImageView halved;
  int radius = 0;
  /// From the centre outwards. None is negative, and the whole filter sums to 1.
  float weights[kMaxRadius + 1] = {};
};

/// Blurs of u16, each of the target of the one before it. A GPU makes small levels in one launch.
struct BlurChainKernel {
  static constexpr const char* kName = "pyramid blur";
  static constexpr int kLength = 3;
  /// The largest radius of each, which is SIFT's.
  static constexpr int kMaxRadii[kLength] = {4, 5, 7};

  BlurLevelKernel blurs[kLength];
};

void launch(const ScaleLevelKernel& kernel, ThreadPool& threads);
void launch(Batch<ScaleLevelKernel> batch, CudaStream stream);
void launch(const BlurLevelKernel& kernel, ThreadPool& threads);
void launch(Batch<BlurLevelKernel> batch, CudaStream stream);
inline void launch(const BlurChainKernel& kernel, ThreadPool& threads) {
  for (const BlurLevelKernel& blur : kernel.blurs) launch(blur, threads);
}
void launch(Batch<BlurChainKernel> batch, CudaStream stream);

/// Two neighbours, and the second one's share in 256ths.
struct LevelTaps {
  int first;
  int second;
  int share;
};

WARPIX_HD LevelTaps levelTaps(const ScaleLevelKernel& kernel, int targetIndex, int sourceSize) {
  constexpr int64_t kUnit = ScaleLevelKernel::kUnit;
  const auto position =
      clampTo<int64_t>(kernel.origin + int64_t(kernel.step) * targetIndex, 0, (sourceSize - 1) * kUnit);
  const auto first = int(position >> 16);
  return {first, minOf(first + 1, sourceSize - 1), int(position >> 8) & 255};
}

#include "kernels/features/pyramid_formulas.inl"

/// The samples are `kStride` apart.
template <int kRadius, int kStride = 1>
WARPIX_HD float blurredAt(const float* weights, const float* centre) {
  float sum = centre[0] * weights[0];
  WARPIX_UNROLL
  for (int k = 1; k <= kRadius; ++k)
    sum = withBlurPair(sum, centre[-k * kStride] + centre[k * kStride], weights[k]);
  return sum;
}

}  // namespace warpix
