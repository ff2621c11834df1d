#include "kernels/common/launches.cuh"
#include "kernels/pixels/threshold.hpp"

namespace warpix {
namespace {

/// A thread takes as many pixels as a chunk has samples. The last of a row may reach into the buffer's slack.
template <class T, int kChannels>
struct ThresholdChunks {
  static constexpr int kPixels = Chunk<T>::kSamples;

  static int2 threads(const ThresholdKernel& kernel) {
    return {divideRoundingUp(kernel.target.shape.width, kPixels), kernel.target.shape.height};
  }

  static __device__ void run(const ThresholdKernel& kernel, int x, int y) {
    if (x * kPixels >= kernel.target.shape.width || y >= kernel.target.shape.height) return;
    T samples[kPixels * kChannels];
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      const auto chunk = Chunk<T>::load(kernel.source, size_t(x) * kChannels + c, y);
#pragma unroll
      for (int i = 0; i < kPixels; ++i) samples[c * kPixels + i] = chunk.samples[i];
    }
    const ThresholdFormula<T, kChannels> formula(kernel);
    struct alignas(kPixels) Words {
      uint32_t words[kPixels / 4];
    } result = {};
#pragma unroll
    for (int i = 0; i < kPixels; ++i)
      result.words[i / 4] += uint32_t(formula(samples + i * kChannels)) << i % 4 * 8;
    kernel.target.row<Words>(y)[x] = result;
  }
};

}  // namespace

void launch(Batch<ThresholdKernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const ThresholdKernel& kernel, const auto& use) {
    withPixelType(kernel.source.shape, [&](auto sample, auto channels) {
      use(ThresholdChunks<decltype(sample), decltype(channels)::value>());
    });
  });
}

}  // namespace warpix
