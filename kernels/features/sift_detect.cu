// The search takes many registers and the refinement waits for memory, so each has a launch of its own.
#include "kernels/common/prefix_sum.cuh"
#include "kernels/features/launch_tables.cuh"
#include "kernels/features/sift_detect.hpp"

namespace warpix {
namespace {

// A warp walks down a strip, with four columns in each lane. Its first and last lanes only supply neighbours.
constexpr int kDetectWarps = 4;
constexpr int kDetectThreads = 32 * kDetectWarps;
constexpr int kLaneColumns = 4;
constexpr int kExtremaHeight = SiftDetectKernel::kTileHeight / kDetectWarps;
constexpr int kDifferences = kSiftGaussians - 1;
static_assert(kSiftMargin == kLaneColumns, "the first lane of a row lies on the margin");
static_assert(SiftDetectKernel::kTileWidth == 30 * kLaneColumns && kExtremaHeight == 8 &&
              SiftDetectKernel::kTileWords == kDetectThreads * kSiftLayers);

// A word holds the differences of two adjacent pixels, which are small, each plus kZero.
constexpr uint32_t kBothHalves = 0x00010001;
constexpr uint32_t kZero = 0x8000;

template <bool kHighest>
__device__ uint32_t extremeOf(uint32_t a, uint32_t b, uint32_t c) {
  return kHighest ? __vimax3_u16x2(a, b, c) : __vimin3_u16x2(a, b, c);
}

/// For each layer and each of a lane's words: the extreme of `limit` and the stored samples around the middle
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
    const int above = minOf(i + 2, kDifferences - 1);
    const uint32_t left = extremeOf<kHighest>(columns[i][0], columns[i + 1][0], columns[above][0]);
    const uint32_t right = extremeOf<kHighest>(columns[i][1], columns[i + 1][1], columns[above][1]);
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

/// The tile's words: for each strip and layer, those of a warp's lanes.
__device__ uint32_t* marksOf(const BlockTile<SiftDetectKernel>& tile) {
  using Kernel = SiftDetectKernel;
  const size_t number = size_t(tile.origin.y / Kernel::kTileHeight) * tile.item.grid.columns +
                        tile.origin.x / Kernel::kTileWidth;
  return tile.item.kernel.marks + number * Kernel::kTileWords;
}

__global__ void __launch_bounds__(kDetectThreads)
    markSiftExtrema(const __grid_constant__ LevelTable<SiftDetectKernel> table) {
  const BlockTile<SiftDetectKernel> tile = table.blockTile();
  const ImageShape& shape = tile.item.kernel.octave.image.shape;
  const unsigned lane = threadIdx.x % 32, strip = threadIdx.x / 32;
  const int left = tile.origin.x + int(lane) * kLaneColumns;
  const int top = kSiftMargin + tile.origin.y + int(strip) * kExtremaHeight;
  uint32_t extrema[kSiftLayers];
  findExtrema(tile.item.kernel, left, top, extrema);
  const bool counts =
      lane != 0 && lane != 31 && left < shape.width - kSiftMargin && top < shape.height - kSiftMargin;
#pragma unroll
  for (int i = 0; i < kSiftLayers; ++i)
    marksOf(tile)[(strip * kSiftLayers + i) * 32 + lane] = counts ? extrema[i] : 0;
}

/// For a block of one warp. A lane blurs a column of the window, and the first nine then get a value of the
/// square each.
__device__ int valueAboveTopLayer(const SiftDetectKernel& kernel, int x, int y) {
  __shared__ float rows[3][kSiftLastWindow];
  const ImageShape& shape = kernel.octave.image.shape;
  const auto lane = int(threadIdx.x);
  const int offset = minOf(lane, kSiftLastWindow - 1);
  const uint16_t* stored = kernel.gaussians[kSiftGaussians - 1];
  const uint16_t* top = stored + siftWindowIndex(x, offset, shape.width);
  const int ownRow = siftWindowIndex(y, offset, shape.height);
  const auto pitch = uint32_t(kernel.pitch());
  float column[kSiftLastWindow];
#pragma unroll
  for (int i = 0; i < kSiftLastWindow; ++i)
    column[i] = __ldg(top + uint64_t(pitch) * uint32_t(__shfl_sync(~0U, ownRow, i)));
  const int place = minOf(lane, 8);
  const int below = __ldg(stored + (y + place / 3 - 1) * kernel.pitch() + x + place % 3 - 1);
  __syncwarp();
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (lane == offset)
      rows[i][lane] = blurredAt<kSiftLastRadius>(kernel.lastWeights, column + kSiftLastRadius + i);
  }
  __syncwarp();
  return lastSiftDifference(kernel, rows[place / 3], place % 3, below);
}

/// For a block of one warp, whose lanes each have a sample if they are `active`.
__device__ void refineSiftSamples(const SiftDetectKernel& kernel, SiftSample sample, bool active) {
  while (__any_sync(~0U, active)) {
    SiftSquare above;
    if (active && sample.layer < kSiftLayers) above = siftSquare(kernel, sample, sample.layer + 1);
    for (unsigned rest = __ballot_sync(~0U, active && sample.layer == kSiftLayers); rest != 0;
         rest &= rest - 1) {
      const int owner = __ffs(int(rest)) - 1;
      const int value =
          valueAboveTopLayer(kernel, __shfl_sync(~0U, sample.x, owner), __shfl_sync(~0U, sample.y, owner));
#pragma unroll
      for (int i = 0; i < 9; ++i) {
        const int ofPlace = __shfl_sync(~0U, value, i);
        if (int(threadIdx.x) == owner) above.values[i] = ofPlace;
      }
    }
    if (active) active = stepSiftSample(kernel, sample, above);
  }
}

/// A warp takes a tile, and gives each lane one of its marked samples at a time.
__global__ void __launch_bounds__(32)
    refineSiftExtrema(const __grid_constant__ LevelTable<SiftDetectKernel> table) {
  constexpr int kWords = SiftDetectKernel::kTileWords / 32;
  __shared__ SiftSample samples[32];
  const BlockTile<SiftDetectKernel> tile = table.blockTile();
  const SiftDetectKernel& kernel = tile.item.kernel;
  const ImageShape& shape = kernel.octave.image.shape;
  const auto lane = int(threadIdx.x);
  const uint32_t* words = marksOf(tile) + lane;
  int own = 0;
#pragma unroll
  for (int i = 0; i < kWords; ++i) own += __popc(__ldg(words + 32 * i));
  const int upToLane = sumUpToLane(own);
  const int total = __shfl_sync(~0U, upToLane, 31);
  for (int first = 0; first < total; first += 32) {
    int place = upToLane - own - first;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      for (uint32_t bits = __ldg(words + 32 * i); bits != 0; bits &= bits - 1, ++place) {
        const int bit = __ffs(int(bits)) - 1;
        if (place < 0 || place >= 32) continue;
        samples[place] = {tile.origin.x + lane * kLaneColumns + bit / 16 + bit / 8 % 2 * 2,
                          kSiftMargin + tile.origin.y + i / kSiftLayers * kExtremaHeight + bit % 8,
                          i % kSiftLayers + 1, 0};
      }
    }
    __syncwarp();
    const SiftSample sample = samples[lane];
    __syncwarp();
    refineSiftSamples(kernel, sample,
                      first + lane < total && sample.x < shape.width - kSiftMargin &&
                          sample.y < shape.height - kSiftMargin && mayBeSiftExtremum(kernel, sample));
  }
}

}  // namespace

void launch(Batch<SiftDetectKernel> batch, CudaStream stream) {
  std::vector<BatchItem<SiftDetectKernel>> octaves;
  for (const SiftDetectKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.octave.image.shape;
    octaves.push_back({kernel, TileGrid({shape.width - 2 * kSiftMargin, shape.height - 2 * kSiftMargin},
                                        SiftDetectKernel::kTileWidth, SiftDetectKernel::kTileHeight)});
  }
  launchOnLevels(markSiftExtrema, octaves, kDetectThreads, stream);
  launchOnLevels(refineSiftExtrema, octaves, 32, stream);
}

}  // namespace warpix
