#include "kernels/common/batch.cuh"
#include "kernels/common/elementary.hpp"
#include "kernels/common/tile.cuh"
#include "kernels/filters/runs.cuh"

namespace warpix {
namespace {

/// A block is this many threads high, and each thread walks down a strip of the tile.
constexpr int kStrips = 4;
constexpr int kStripRows = 9;

/// The last 2 * kRadius + 1 rows of one column, each already filtered along x.
template <int kRadius>
struct SobelWindow {
  float smoothed[2 * kRadius + 1] = {};
  float derived[2 * kRadius + 1] = {};

  /// Moves down to the row whose samples around this column are `line`.
  __device__ __forceinline__ void advance(const SobelTaps& taps, const float* line) {
#pragma unroll
    for (int i = 0; i < 2 * kRadius; ++i) {
      smoothed[i] = smoothed[i + 1];
      derived[i] = derived[i + 1];
    }
    smoothed[2 * kRadius] = smoothedAlong<kRadius>(taps, line);
    derived[2 * kRadius] = derivedAlong<kRadius>(taps, line);
  }

  __device__ __forceinline__ float dx(const SobelTaps& taps) const {
    return smoothedAlong<kRadius>(taps, derived);
  }
  __device__ __forceinline__ float dy(const SobelTaps& taps) const {
    return derivedAlong<kRadius>(taps, smoothed);
  }
};

/// Stores a component other than XY for kCount adjacent samples, given as (dx, dy) pairs.
template <class T, int kCount>
__device__ __forceinline__ void storeScalars(const SobelKernel& kernel, int y, size_t sample,
                                             const float* pairs) {
  float values[kCount];
  if (kernel.component == SobelComponent::Magnitude) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = lengthOf<2, 1>(pairs + 2 * i, std::is_same_v<T, float>);
  } else if (kernel.component == SobelComponent::Direction) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = atan2Degrees(pairs[2 * i + 1], pairs[2 * i]);
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      values[i] = kernel.component == SobelComponent::X ? pairs[2 * i] : pairs[2 * i + 1];
  }
  storeGroup<kCount>(kernel.target, y, sample, values);
}

/// Stores the four pairs of each lane of a whole warp as floats. Neighbouring lanes swap halves first, since
/// stores that fill only half of each 32-byte sector take nearly twice as long.
__device__ __forceinline__ void storeFloatPairs(const ScaledTarget& target, int y, int x,
                                                const float* pairs) {
  const bool odd = threadIdx.x % 2 != 0;
  float first[4];
  float second[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float received = __shfl_xor_sync(~0U, odd ? pairs[i] : pairs[4 + i], 1);
    first[i] = odd ? received : pairs[i];
    second[i] = odd ? pairs[4 + i] : received;
  }
  const int firstX = odd ? x - 2 : x;
  if (firstX < target.view.shape.width) storeGroupAs<float, 4>(target, y, 2 * size_t(firstX), first);
  if (firstX + 4 < target.view.shape.width) storeGroupAs<float, 4>(target, y, 2 * size_t(firstX + 4), second);
}

/// Walks down a strip of four columns, and calls `store(y, pairs)` with each row's (dx, dy) pairs.
template <class T, class Store>
__device__ __forceinline__ void forEachRowOfRun(const SobelKernel& kernel, const Tile<T>& tile, int top,
                                                Store store) {
  const int firstRow = int(threadIdx.y) * kStripRows;
  const int endRow = minOf(firstRow + kStripRows, kernel.source.shape.height - top);
  SobelWindow<1> windows[kGroupSamples];
  const auto advanceTo = [&](int row) {
    const Run<kGroupSamples, true> run(tile.pixel(int(threadIdx.x) * kGroupSamples, row));
#pragma unroll
    for (int i = 0; i < kGroupSamples; ++i) windows[i].advance(kernel.taps, &run[i - 1]);
  };
  advanceTo(firstRow - 1);
  advanceTo(firstRow);
  // Three rows at a time bring each window back to the registers that it started in.
  for (int row = firstRow;;) {
#pragma unroll
    for (int turn = 0; turn < 3; ++turn, ++row) {
      if (row >= endRow) return;
      advanceTo(row + 1);
      float pairs[2 * kGroupSamples];
#pragma unroll
      for (int i = 0; i < kGroupSamples; ++i) {
        pairs[2 * i] = windows[i].dx(kernel.taps);
        pairs[2 * i + 1] = windows[i].dy(kernel.taps);
      }
      store(top + row, pairs);
    }
  }
}

/// The common case, 3x3 on one channel: a thread makes four pixels of each row. Instructions are its limit,
/// so each depth of pairs has a loop of its own, with no choice left inside.
template <class T, class Table>
__global__ void sobelOfRuns(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const SobelKernel& kernel = item.kernel;
  constexpr TileLayout kLayout{32 * kGroupSamples, 1, kStrips * kStripRows, 1};
  __shared__ alignas(kTileChunkBytes) uint8_t shared[kLayout.bytes(sizeof(T))];
  const Tile<T> tile = copyTileToShared<T>(shared, kLayout, kernel.source, 1, origin, kernel.border);
  const int x = origin.x + int(threadIdx.x) * kGroupSamples;
  const ScaledTarget& target = kernel.target;
  const int top = origin.y;
  const auto forEachRow = [&](auto store) { forEachRowOfRun(kernel, tile, top, store); };
  if (kernel.component == SobelComponent::XY && target.view.shape.type == SampleType::F32) {
    return forEachRow([&](int y, const float* pairs) { storeFloatPairs(target, y, x, pairs); });
  }
  if (x >= kernel.source.shape.width) return;
  if (kernel.component != SobelComponent::XY) {
    forEachRow([&](int y, const float* pairs) { storeScalars<T, kGroupSamples>(kernel, y, x, pairs); });
  } else if (target.view.shape.type == SampleType::U16) {
    forEachRow(
        [&](int y, const float* pairs) { storeGroupAs<uint16_t, 8>(target, y, 2 * size_t(x), pairs); });
  } else {
    forEachRow([&](int y, const float* pairs) { storeGroupAs<uint8_t, 8>(target, y, 2 * size_t(x), pairs); });
  }
}

/// Any size and channels: a thread makes one sample of each row.
template <class T, int kRadius, class Table>
__global__ void sobelOfSamples(const __grid_constant__ Table table, TileLayout layout) {
  const auto [item, origin] = table.blockTile();
  const SobelKernel& kernel = item.kernel;
  extern __shared__ uint4 sharedChunks[];
  const ImageShape& shape = kernel.source.shape;
  const Tile<T> tile =
      copyTileToShared<T>(sharedChunks, layout, kernel.source, shape.channels, origin, kernel.border);
  const int column = int(threadIdx.x) / kernel.channels;
  const int channel = int(threadIdx.x) % kernel.channels;
  if (origin.x + column >= shape.width) return;
  const size_t sample = size_t(origin.x) * kernel.channels + threadIdx.x;
  const int firstRow = int(threadIdx.y) * kStripRows;
  const int endRow = minOf(firstRow + kStripRows, shape.height - origin.y);

  SobelWindow<kRadius> window;
#pragma unroll 1
  for (int row = firstRow - 2 * kRadius; row < endRow; ++row) {
    float line[2 * kRadius + 1];
#pragma unroll
    for (int i = 0; i <= 2 * kRadius; ++i)
      line[i] = float(tile.pixel(column + i - kRadius, row + kRadius)[channel]);
    window.advance(kernel.taps, line);
    if (row < firstRow) continue;
    const float pair[] = {window.dx(kernel.taps), window.dy(kernel.taps)};
    if (kernel.component == SobelComponent::XY) {
      storeGroup<2>(kernel.target, origin.y + row, 2 * sample, pair);
    } else {
      storeScalars<T, 1>(kernel, origin.y + row, sample, pair);
    }
  }
}

bool usesRuns(const SobelKernel& kernel) {
  return kernel.source.shape.channels == 1 && kernel.taps.radius == 1;
}

TileLayout layoutOf(const SobelKernel& kernel) {
  return {usesRuns(kernel) ? 32 * kGroupSamples : 32, kernel.taps.radius, kStrips * kStripRows,
          kernel.taps.radius};
}

}  // namespace

void launch(Batch<SobelKernel> batch, CudaStream stream) {
  std::vector<BatchItem<SobelKernel>> items;
  for (const SobelKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.source.shape;
    const TileLayout layout = layoutOf(kernel);
    items.push_back({kernel, TileGrid(shape, layout.width, layout.height), layout.bytes(shape.pixelBytes())});
  }
  const auto variantOf = [](const SobelKernel& kernel) {
    return std::tuple(kernel.source.shape.type, usesRuns(kernel), kernel.taps.radius, kernel.channels);
  };
  launchByVariant(items, variantOf, [&](const auto& table, const SobelKernel& kernel) {
    const dim3 block(32 * kernel.channels, kStrips);
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      using T = decltype(sample);
      if (usesRuns(kernel)) return sobelOfRuns<T><<<table.blocks, block, 0, stream>>>(table);
      withRadius(kernel.taps, [&](auto radius) {
        sobelOfSamples<T, decltype(radius)::value>
            <<<table.blocks, block, table.sharedBytes, stream>>>(table, layoutOf(kernel));
      });
    });
  });
}

}  // namespace warpix
