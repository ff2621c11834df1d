// A block takes a tile through all blurs of a chain, in shared memory. A symmetric filter keeps a mirrored
// border mirrored, so only the first source needs one.
#include "kernels/features/launch_tables.cuh"
#include "kernels/features/pyramid.hpp"

namespace warpix {
namespace {

constexpr int kTileSide = 32;
constexpr int kChainThreads = 512;
/// A thread filters this many adjacent pixels.
constexpr int kRun = 4;
/// Beyond this, the margins cost more than the launches do.
constexpr size_t kMostChainedPixels = 200'000;

/// How far around its tile a block needs the source of a blur.
template <int kIndex>
constexpr int kMargin = BlurChainKernel::kMaxRadii[kIndex] + kMargin<kIndex + 1>;
template <>
constexpr int kMargin<BlurChainKernel::kLength> = 0;

constexpr int kSide = kTileSide + 2 * kMargin<0>;
/// Odd, so that a column lies in different banks. The spare cells are for runs that end beyond a line.
constexpr int kPitch = kSide + kRun + 1;
using Square = float[kPitch][kPitch];

/// Filters the first `lines` columns of `from`, and calls `store(column, row, value)` for `length` rows.
template <int kRadius, class Store>
__device__ __forceinline__ void filterColumns(const Square& from, const BlurLevelKernel& blur, int lines,
                                              int length, Store store) {
  for (int task = int(threadIdx.x); task < lines * divideRoundingUp(length, kRun); task += kChainThreads) {
    const int column = task % lines;
    const int first = task / lines * kRun;
    float values[kRun + 2 * kRadius];
#pragma unroll
    for (int i = 0; i < kRun + 2 * kRadius; ++i) values[i] = from[first + i][column];
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      store(column, first + i, blurredAt<kRadius>(blur.weights, values + kRadius + i));
  }
  __syncthreads();
}

/// From `pixels` back into it. Each pass transposes, so both go down columns.
template <int kIndex>
__device__ __forceinline__ void blurSquare(const BlurChainKernel& kernel, int2 origin, Square& pixels,
                                           Square& turned) {
  constexpr int kLeft = kMargin<kIndex + 1>;
  constexpr int kRadius = kMargin<kIndex> - kLeft;
  constexpr int kLength = kTileSide + 2 * kLeft;
  const BlurLevelKernel& blur = kernel.blurs[kIndex];
  filterColumns<kRadius>(pixels, blur, kLength + 2 * kRadius, kLength,
                         [&](int x, int y, float value) { turned[x][y] = value; });
  filterColumns<kRadius>(turned, blur, kLength, kLength,
                         [&](int y, int x, float value) { pixels[y][x] = float(toSample<uint16_t>(value)); });
  for (int i = int(threadIdx.x); i < kTileSide * kTileSide; i += kChainThreads) {
    const int x = origin.x + i % kTileSide;
    const int y = origin.y + i / kTileSide;
    if (x >= blur.target.shape.width || y >= blur.target.shape.height) continue;
    const auto sample = uint16_t(pixels[kLeft + i / kTileSide][kLeft + i % kTileSide]);
    blur.target.row<uint16_t>(y)[x] = sample;
    if (blur.halved.data != nullptr && x % 2 == 0 && y % 2 == 0)
      blur.halved.row<uint16_t>(y / 2)[x / 2] = sample;
  }
  if constexpr (kIndex + 1 < BlurChainKernel::kLength) blurSquare<kIndex + 1>(kernel, origin, pixels, turned);
}

__global__ void __launch_bounds__(kChainThreads)
    blurChain(const __grid_constant__ LevelTable<BlurChainKernel> table) {
  __shared__ Square pixels;
  __shared__ Square turned;
  constexpr int kRowsAtOnce = kChainThreads / kSide;
  static_assert(kChainThreads % kSide == 0 && kSide % kRowsAtOnce == 0);
  const auto [item, origin] = table.blockTile();
  const BlurChainKernel& kernel = item.kernel;
  const ImageView& source = kernel.blurs[0].source;
  const int column = int(threadIdx.x % kSide);
  const int row = int(threadIdx.x / kSide);
  const int x = borderIndex(origin.x - kMargin<0> + column, source.shape.width, Border::Reflect101);
  uint16_t samples[kSide / kRowsAtOnce];
#pragma unroll
  for (int i = 0; i < kSide / kRowsAtOnce; ++i) {
    const int y = origin.y - kMargin<0> + row + i * kRowsAtOnce;
    samples[i] = source.row<uint16_t>(borderIndex(y, source.shape.height, Border::Reflect101))[x];
  }
#pragma unroll
  for (int i = 0; i < kSide / kRowsAtOnce; ++i) pixels[row + i * kRowsAtOnce][column] = float(samples[i]);
  __syncthreads();
  blurSquare<0>(kernel, origin, pixels, turned);
}

}  // namespace

void launch(Batch<BlurChainKernel> batch, CudaStream stream) {
  std::vector<BatchItem<BlurChainKernel>> small;
  std::vector<BlurLevelKernel> large[BlurChainKernel::kLength];
  for (const BlurChainKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.blurs[0].source.shape;
    if (shape.pixels() <= kMostChainedPixels) {
      small.push_back({kernel, TileGrid(shape, kTileSide, kTileSide)});
    } else {
      for (int i = 0; i < BlurChainKernel::kLength; ++i) large[i].push_back(kernel.blurs[i]);
    }
  }
  for (const std::vector<BlurLevelKernel>& blurs : large) launch(blurs, stream);
  launchOnLevels(blurChain, small, kChainThreads, stream);
}

}  // namespace warpix
