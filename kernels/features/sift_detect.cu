#include "kernels/features/level_table.cuh"
#include "kernels/features/sift_detect.hpp"

namespace warpix {
namespace {

// A warp walks down a strip, with four columns in each lane. Its first and last lanes only supply neighbours.
constexpr int kDetectWarps = 4;
constexpr int kDetectThreads = 32 * kDetectWarps;
constexpr int kLaneColumns = 4;
constexpr int kExtremaWidth = 30 * kLaneColumns;
constexpr int kExtremaHeight = 8;
constexpr int kDifferences = kSiftGaussians - 1;
static_assert(kSiftMargin == kLaneColumns, "the first lane of a row lies on the margin");

// A word holds the differences of two adjacent pixels, which are small, each plus kZero.
constexpr uint32_t kBothHalves = 0x00010001;
constexpr uint32_t kZero = 0x8000;

template <bool kHighest>
__device__ uint32_t extremeOf(uint32_t a, uint32_t b, uint32_t c) {
  return kHighest ? __vimax3_u16x2(a, b, c) : __vimin3_u16x2(a, b, c);
}

/// For each layer and each of a lane's words: the extreme of `limit` and the 27 samples around the middle
/// row.
template <bool kHighest>
__device__ __forceinline__ void extremesAround(const uint32_t (&rows)[3][kDifferences][2], uint32_t limit,
                                               uint32_t (&extremes)[kSiftLayers][2]) {
  uint32_t columns[kDifferences][2];
#pragma unroll
  for (int word = 0; word < 2; ++word) {
#pragma unroll
    for (int layer = 0; layer < kDifferences; ++layer)
      columns[layer][word] =
          extremeOf<kHighest>(rows[0][layer][word], rows[1][layer][word], rows[2][layer][word]);
    // The middle difference is among the neighbours of every layer.
    columns[kDifferences / 2][word] = extremeOf<kHighest>(columns[kDifferences / 2][word], limit, limit);
  }
  const auto between = [](uint32_t first, uint32_t second) { return __funnelshift_r(first, second, 16); };
#pragma unroll
  for (int i = 0; i < kSiftLayers; ++i) {
    const uint32_t left = extremeOf<kHighest>(columns[i][0], columns[i + 1][0], columns[i + 2][0]);
    const uint32_t right = extremeOf<kHighest>(columns[i][1], columns[i + 1][1], columns[i + 2][1]);
    extremes[i][0] =
        extremeOf<kHighest>(between(__shfl_up_sync(~0U, right, 1), left), left, between(left, right));
    extremes[i][1] =
        extremeOf<kHighest>(between(left, right), right, between(right, __shfl_down_sync(~0U, left, 1)));
  }
}

/// The lane's samples that pass the threshold and that no neighbour exceeds. A layer's word has a byte for
/// each of the columns 0, 2, 1 and 3, with a bit for each row.
__device__ __forceinline__ void findExtrema(const SiftDetectKernel& kernel, int x, int top,
                                            uint32_t (&extrema)[kSiftLayers]) {
  const uint32_t least = kernel.sampleThreshold() + 1;
  const ptrdiff_t column = minOf<ptrdiff_t>(x, kernel.pitch() - kLaneColumns);
  uint32_t rows[3][kDifferences][2];
#pragma unroll
  for (uint32_t& bits : extrema) bits = ~0U;
#pragma unroll
  for (int row = -1; row <= kExtremaHeight; ++row) {
    const ptrdiff_t index = minOf(top + row, kernel.octave.image.shape.height - 1) * kernel.pitch() + column;
    uint2 samples[kSiftGaussians];
#pragma unroll
    for (int i = 0; i < kSiftGaussians; ++i)
      samples[i] = __ldg(reinterpret_cast<const uint2*>(kernel.gaussians[i] + index));
#pragma unroll
    for (int layer = 0; layer < kDifferences; ++layer) {
      rows[(row + 1) % 3][layer][0] = samples[layer + 1].x - samples[layer].x + kZero * kBothHalves;
      rows[(row + 1) % 3][layer][1] = samples[layer + 1].y - samples[layer].y + kZero * kBothHalves;
    }
    if (row < 1) continue;
    uint32_t highest[kSiftLayers][2];
    uint32_t lowest[kSiftLayers][2];
    extremesAround<true>(rows, (kZero + least) * kBothHalves, highest);
    extremesAround<false>(rows, (kZero - least) * kBothHalves, lowest);
#pragma unroll
    for (int i = 0; i < 2 * kSiftLayers; ++i) {
      const uint32_t value = rows[row % 3][i / 2 + 1][i % 2];
      const uint32_t isBetween =
          extremeOf<false>(highest[i / 2][i % 2] - value, value - lowest[i / 2][i % 2], kBothHalves);
      extrema[i / 2] -= isBetween << (i % 2 * kExtremaHeight + row - 1);
    }
  }
}

__global__ void __launch_bounds__(kDetectThreads)
    detectSift(const __grid_constant__ LevelTable<SiftDetectKernel> table) {
  struct Sample {
    int x, y, layer;
  };
  __shared__ Sample samples[kDetectThreads];
  __shared__ unsigned gathered;
  const auto [item, origin] = table.blockTile();
  const SiftDetectKernel& kernel = item.kernel;
  const ImageShape& shape = kernel.octave.image.shape;
  const unsigned lane = threadIdx.x % 32;
  const int left = origin.x + int(lane) * kLaneColumns;
  const int top = kSiftMargin + origin.y + int(threadIdx.x / 32) * kExtremaHeight;
  uint32_t extrema[kSiftLayers];
  findExtrema(kernel, left, top, extrema);
  bool hasMore =
      lane != 0 && lane != 31 && left < shape.width - kSiftMargin && top < shape.height - kSiftMargin;

  // Extrema are rare, so the block gathers them for its first threads to refine.
  for (bool again = true; again;) {
    __syncthreads();
    if (threadIdx.x == 0) gathered = 0;
    __syncthreads();
    bool full = false;
#pragma unroll
    for (int layer = 1; layer <= kSiftLayers; ++layer) {
      for (uint32_t& bits = extrema[layer - 1]; hasMore && !full && bits != 0;) {
        const unsigned place = atomicAdd(&gathered, 1);
        full = place >= kDetectThreads;
        if (full) break;
        const int bit = __ffs(int(bits)) - 1;
        samples[place] = {left + bit / 16 + bit / 8 % 2 * 2, top + bit % 8, layer};
        bits &= bits - 1;
      }
    }
    hasMore = full;
    __syncthreads();
    again = gathered > kDetectThreads;
    if (threadIdx.x >= gathered) continue;
    const auto [x, y, layer] = samples[threadIdx.x];
    if (x < shape.width - kSiftMargin && y < shape.height - kSiftMargin &&
        isSiftExtremum(kernel, layer, y * kernel.pitch() + x)) {
      addSiftCandidate(kernel, x, y, layer);
    }
  }
}

}  // namespace

void launch(Batch<SiftDetectKernel> batch, CudaStream stream) {
  std::vector<BatchItem<SiftDetectKernel>> octaves;
  for (const SiftDetectKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.octave.image.shape;
    octaves.push_back({kernel, TileGrid({shape.width - 2 * kSiftMargin, shape.height - 2 * kSiftMargin},
                                        kExtremaWidth, kExtremaHeight * kDetectWarps)});
  }
  launchOnLevels(detectSift, octaves, kDetectThreads, stream);
}

}  // namespace warpix
