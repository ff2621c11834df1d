#include "kernels/common/launches.cuh"
#include "kernels/pixels/adjust.hpp"

namespace warpix {
namespace {

/// A block works out the 256 results while its chunks are on their way.
struct MapBytes {
  static constexpr int kRows = 4;

  static int2 threads(const AdjustKernel& kernel) {
    return {chunksPerRow(kernel.source), divideRoundingUp(kernel.source.shape.height, kRows)};
  }

  static __device__ void run(const AdjustKernel& kernel, int x, int y) {
    static_assert(kBodyBlockWidth * kBodyBlockHeight == 256);
    __shared__ uint8_t table[256];
    const int rows = x < chunksPerRow(kernel.source) ? kernel.source.shape.height - y * kRows : 0;
    uint4 chunks[kRows] = {};
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i < rows) chunks[i] = __ldg(kernel.source.row<uint4>(y * kRows + i) + x);
    }
    const auto level = int(threadIdx.y * kBodyBlockWidth + threadIdx.x);
    table[level] = adjustedByte(kernel, level);
    __syncthreads();
    const auto mapped = [&](uint32_t word) {
      uint32_t entries = 0;
#pragma unroll
      for (int shift = 0; shift < 32; shift += 8) entries += uint32_t(table[word >> shift & 255]) << shift;
      return entries;
    };
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const uint4 chunk = chunks[i];
      if (i < rows)
        kernel.target.row<uint4>(y * kRows + i)[x] = {mapped(chunk.x), mapped(chunk.y), mapped(chunk.z),
                                                      mapped(chunk.w)};
    }
  }
};

}  // namespace

void launch(Batch<AdjustKernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const AdjustKernel& kernel, const auto& use) {
    kernel.mapsBytes() ? use(MapBytes()) : use(EachPixel<AdjustFormula>());
  });
}

}  // namespace warpix
