#include <map>

#include "kernels/common/batch.cuh"
#include "kernels/filters/convolve.cuh"

namespace warpix {
namespace {

/// In both passes a task sums at kRun neighbouring places, four values at each: first down the rows for a
/// group of samples, and then along one channel for four rows. A tile is kRun rows high.
constexpr int kRun = 8;
constexpr int kTileTasks = 256;
/// Of a tile's row, with its halo.
constexpr int kLineSamples = kTileTasks * kGroupSamples;
/// Taps are fetched this many steps before they are needed.
constexpr int kAhead = 2;

using RunSums = float[kRun][kGroupSamples];

/// What a constant border's rows hold.
__device__ const float4 kZeroLine[kLineSamples / kGroupSamples] = {};

/// A group of taps, ready to be weighted. Integers stay added to 2^23, which saves their conversion: a fused
/// multiply-add takes that off again before it rounds, and so gives just the product.
template <class T>
struct Taps {
  static constexpr float kBias = 0x1p23F;

  float values[kGroupSamples];

  Taps() = default;
  __device__ __forceinline__ explicit Taps(const StoredGroup<T>& group) {
    if constexpr (std::is_same_v<T, float>) {
      group.widen(values);
    } else {
      const auto* words = reinterpret_cast<const uint32_t*>(&group.bits);
#pragma unroll
      for (int i = 0; i < kGroupSamples; ++i) {
        const uint32_t selector = sizeof(T) == 1 ? 0x7440 + i : 0x7410 + i % 2 * 0x22;
        values[i] = __uint_as_float(__byte_perm(words[i * sizeof(T) / 4], __float_as_uint(kBias), selector));
      }
    }
  }

  __device__ __forceinline__ float times(int i, float weight) const {
    return std::is_same_v<T, float> ? values[i] * weight : fmaf(values[i], weight, -kBias * weight);
  }
};

/// Sets sums[i] to the sum of weights[k] times tap k + i, but for the sign of a zero. The taps pass through a
/// ring of registers, so each is fetched once: `fetch(lap, j)` gives tap lap * kRun + j as a StoredGroup<T>.
template <class T, bool kFinite, class Fetch>
__device__ __forceinline__ void sumSlidingTaps(const float* weights, int count, RunSums& sums,
                                               const Fetch& fetch) {
  Taps<T> ring[kRun];
  StoredGroup<T> coming[kAhead];
#pragma unroll
  for (int j = 0; j < kRun - 1; ++j) ring[j] = Taps<T>(fetch(0, j));
#pragma unroll
  for (int j = 0; j < kAhead; ++j) coming[j] = fetch(0, kRun - 1 + j);
  const auto takeWeight = [&](int lap, int j) {
    const float weight = weights[lap * kRun + j];
    ring[(j + kRun - 1) % kRun] = Taps<T>(coming[j % kAhead]);
    coming[j % kAhead] = fetch(lap, j + kRun - 1 + kAhead);
    const bool counts = kFinite || weight != 0;
    if (j != 0 && !counts) return;
#pragma unroll
    for (int i = 0; i < kRun * kGroupSamples; ++i) {
      float& sum = sums[i / kGroupSamples][i % kGroupSamples];
      const float product = ring[(j + i / kGroupSamples) % kRun].times(i % kGroupSamples, weight);
      sum = j != 0 ? sum + product : counts ? product : 0;
    }
  };
  takeWeight(0, 0);
  const int laps = int(unsigned(count - 1) / kRun);
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
#pragma unroll
    for (int j = 1; j <= kRun; ++j) takeWeight(lap, j);
  }
#pragma unroll
  for (int j = 1; j < kRun; ++j) {
    if (j >= count - laps * kRun) return;
    takeWeight(laps, j);
  }
}

/// A block's work on one tile. Its line is a row of the tile with the halo, and a cell is a sample of that.
template <class T>
class ConvolvedTile {
 public:
  static constexpr int kPitch = kLineSamples / kRun + 1;

  struct Shared {
    /// The upper and the lower rows.
    union Half {
      /// Pixels lie by their place in a run, so that neighbouring tasks of the second pass read neighbouring
      /// cells.
      StoredGroup<float> columnSums[kRun * kPitch];
      uint4 results[kGroupSamples][kLineSamples * sizeof(T) / sizeof(uint4)];
    } halves[2];
    /// Where the line's first group lies in each row, from the filter's top on.
    const T* lines[kBlockTaps + kRun + kAhead];
  };

  __device__ __forceinline__ ConvolvedTile(const BlockTile<ConvolveKernel>& tile, Shared& shared)
      : kernel_(tile.item.kernel),
        shared_(shared),
        origin_(tile.origin),
        channels_(kernel_.source.shape.channels),
        width_(minOf(tile.item.grid.tileWidth, kernel_.source.shape.width - origin_.x)) {
#pragma unroll 1
    for (int i = int(threadIdx.x); i < kernel_.height() + kRun + kAhead; i += int(blockDim.x)) {
      const int y = borderIndex(origin_.y - kernel_.above() + i, kernel_.source.shape.height, kernel_.border);
      shared_.lines[i] = y < 0 ? zeroLine() : kernel_.source.row<T>(y) + firstGroupSample();
    }
    __syncthreads();
  }

  template <bool kSeparable>
  __device__ __forceinline__ void sumColumns(const float* weights, int term) const {
    const int left = origin_.x - kernel_.left();
    const int pixels = width_ + kernel_.rowTaps - 1;
    const int begin = maxOf(-left, 0) * channels_;
    const int end = minOf(kernel_.source.shape.width - left, pixels) * channels_;
#pragma unroll 1
    for (unsigned task = threadIdx.x; task < kTileTasks; task += blockDim.x) {
      const int cell = int(task) * kGroupSamples - int(firstSample() - firstGroupSample());
      if (cell + kGroupSamples <= begin || cell >= end) continue;
      RunSums sums;
      sumGroupColumns<kSeparable>(weights, term, task, sums);
#pragma unroll
      for (int i = 0; i < kGroupSamples; ++i) {
        if (cell + i < begin || cell + i >= end) continue;
        const int place = placeOf(cell + i);
        shared_.halves[0].columnSums[place].bits = {sums[0][i], sums[1][i], sums[2][i], sums[3][i]};
        shared_.halves[1].columnSums[place].bits = {sums[4][i], sums[5][i], sums[6][i], sums[7][i]};
      }
    }
#pragma unroll 1
    for (int i = int(threadIdx.x); i < (begin + pixels * channels_ - end) * kRun; i += int(blockDim.x))
      sumBorderColumn(weights, term, i / kRun < begin ? i / kRun : i / kRun - begin + end, i % kRun);
    __syncthreads();
  }

  /// Cells beyond the image's halo are not set, and what is summed from them ends in a row's padding.
  __device__ __forceinline__ void sumRows(const float* weights, unsigned task, RunSums& sums) const {
    if (hasRun(task)) {
      const StoredGroup<float>* cells = halfOf(task).columnSums + runOf(task);
      sumSlidingTaps<float, kFinite>(weights, kernel_.rowTaps, sums, [&](int lap, int j) {
        return cells[j % kRun * kPitch + (lap + j / kRun) * channels_];
      });
    }
    __syncthreads();
  }

  /// The samples meet in shared memory, so that they can leave it in whole chunks.
  __device__ __forceinline__ void putResults(unsigned task, RunSums& sums) const {
    if (!hasRun(task)) return;
    T* first = reinterpret_cast<T*>(halfOf(task).results) + runOf(task) +
               pixelOf(runOf(task)) * channels_ * (kRun - 1);
    divideSums(reinterpret_cast<float(&)[kRun * kGroupSamples]>(sums), kernel_.divisor);
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
#pragma unroll
      for (int row = 0; row < kGroupSamples; ++row)
        first[i * channels_ + row * kLineSamples] = sampleOfSum<T>(sums[i][row]);
    }
  }

  template <int kThreads>
  __device__ __forceinline__ void storeResults() const {
    constexpr unsigned kRowThreads = kThreads / kRun;
    __syncthreads();
    const unsigned row = threadIdx.x / kRowThreads, pixelBytes = channels_ * sizeof(T);
    const int y = origin_.y + int(row);
    if (y >= kernel_.target.shape.height) return;
    auto* to = reinterpret_cast<uint4*>(kernel_.target.row(y) + size_t(origin_.x) * pixelBytes);
#pragma unroll 1
    for (unsigned i = threadIdx.x % kRowThreads; i * unsigned(sizeof(uint4)) < width_ * pixelBytes;
         i += kRowThreads)
      to[i] = shared_.halves[row / kGroupSamples].results[row % kGroupSamples][i];
  }

 private:
  static constexpr bool kFinite = !std::is_same_v<T, float>;
  static_assert(kRun == 2 * kGroupSamples);

  static __device__ const T* zeroLine() { return reinterpret_cast<const T*>(kZeroLine); }
  /// Of the line, which may start left of the image.
  __device__ int64_t firstSample() const { return int64_t(origin_.x - kernel_.left()) * channels_; }
  __device__ int64_t firstGroupSample() const { return firstSample() & -kGroupSamples; }

  __device__ auto& halfOf(unsigned task) const { return shared_.halves[task / (kTileTasks / 2)]; }
  /// Counting each channel.
  static __device__ int runOf(unsigned task) { return int(task % (kTileTasks / 2)); }
  __device__ bool hasRun(unsigned task) const { return pixelOf(runOf(task)) * kRun < width_; }

  __device__ int pixelOf(unsigned cell) const {
    return int(channels_ == 3 ? cell / 3 : cell >> channels_ / 2);
  }
  __device__ int placeOf(int cell) const {
    const unsigned pixel = pixelOf(cell);
    return int(pixel % kRun * kPitch + cell + (pixel / kRun - pixel) * channels_);
  }

  template <bool kSeparable>
  __device__ __forceinline__ void sumGroupColumns(const float* weights, int term, unsigned group,
                                                  RunSums& sums) const {
    const auto groupIn = [&](int row) {
      return reinterpret_cast<const decltype(StoredGroup<T>::bits)*>(shared_.lines[term + row]) + group;
    };
    const auto fetch = [&](int lap, int j) { return StoredGroup<T>{__ldg(groupIn(lap * kRun + j))}; };
    if constexpr (kSeparable) {
      // Neighbouring threads ask for the later rows between them, so that all wait for memory only once.
#pragma unroll 1
      for (int row = kRun + int(group % kRun); row < kernel_.columnTaps + kRun - 1; row += kRun)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(groupIn(row)));
      sumSlidingTaps<T, kFinite>(weights, kernel_.columnTaps, sums, fetch);
    } else {
#pragma unroll
      for (int row = 0; row < kRun; ++row) fetch(0, row).widen(sums[row]);
    }
  }

  /// For a cell beside the image.
  __device__ __forceinline__ void sumBorderColumn(const float* weights, int term, int cell, int row) const {
    const int pixel = pixelOf(cell);
    const int x = borderIndex(origin_.x - kernel_.left() + pixel, kernel_.source.shape.width, kernel_.border);
    const int64_t sample = int64_t(x - pixel) * channels_ + cell - firstGroupSample();
    float sum[1] = {};
    sumTapBlock<kFinite>(weights, 0, x < 0 ? 0 : kernel_.columnTaps, sum, [&](int k, float* tap) {
      const T* from = shared_.lines[term + row + k];
      *tap = from == zeroLine() ? 0.0F : float(__ldg(from + sample));
    });
    StoredGroup<float>& sums = shared_.halves[row / kGroupSamples].columnSums[placeOf(cell)];
    reinterpret_cast<float*>(&sums)[row % kGroupSamples] = sum[0];
  }

  const ConvolveKernel& kernel_;
  Shared& shared_;
  int2 origin_;
  int channels_;
  int width_;
};

struct SeparableWeights {
  float column[kBlockTaps];
  float row[kBlockTaps];
};

/// A thread takes two tasks. With more blocks on a multiprocessor, fewer warps wait at a time.
constexpr int kSeparableThreads = kTileTasks / 2;

template <class T, class Table>
__global__ void __launch_bounds__(kSeparableThreads, 4)
    convolveSeparably(const __grid_constant__ Table table, const __grid_constant__ SeparableWeights weights) {
  __shared__ typename ConvolvedTile<T>::Shared shared;
  const ConvolvedTile<T> tile(table.blockTile(), shared);
  tile.template sumColumns<true>(weights.column, 0);
#pragma unroll 1
  for (unsigned first = 0; first < kTileTasks; first += kSeparableThreads) {
    RunSums sums;
    tile.sumRows(weights.row, first + threadIdx.x, sums);
    tile.putResults(first + threadIdx.x, sums);
  }
  tile.template storeResults<kSeparableThreads>();
}

template <class T, class Table>
__global__ void __launch_bounds__(kTileTasks, 2) convolveTerms(const __grid_constant__ Table table) {
  __shared__ typename ConvolvedTile<T>::Shared shared;
  const BlockTile<ConvolveKernel> own = table.blockTile();
  const ConvolveKernel& kernel = own.item.kernel;
  const ConvolvedTile<T> tile(own, shared);
  RunSums totals = {};
  for (int term = 0; term < kernel.terms; ++term) {
    RunSums sums = {};
    tile.template sumColumns<false>(kernel.column, term);
    tile.sumRows(kernel.rows + term * kernel.rowTaps, threadIdx.x, sums);
#pragma unroll
    for (int i = 0; i < kRun * kGroupSamples; ++i)
      totals[i / kGroupSamples][i % kGroupSamples] += sums[i / kGroupSamples][i % kGroupSamples];
  }
  tile.putResults(threadIdx.x, totals);
  tile.template storeResults<kTileTasks>();
}

/// Tiles start at whole chunks, and a line may start anywhere in a group.
int tileWidthFor(const ConvolveKernel& kernel) {
  const int linePixels = (kLineSamples - (kGroupSamples - 1)) / kernel.source.shape.channels;
  return (linePixels - (kernel.rowTaps - 1)) / int(kRowAlignment) * int(kRowAlignment);
}

/// Takes items of one filter and depth from the front, and returns the others.
template <class Table, class Items>
Items launchNextTiles(Items items, CudaStream stream) {
  Table table;
  const Items rest = table.fill(items);
  const ConvolveKernel& kernel = items.front().kernel;
  withSampleType(kernel.source.shape.type, [&](auto sample) {
    using T = decltype(sample);
    if (kernel.terms != 1) return convolveTerms<T><<<table.blocks, kTileTasks, 0, stream>>>(table);
    SeparableWeights weights = {};
    std::copy_n(kernel.column, kernel.columnTaps, weights.column);
    std::copy_n(kernel.rows, kernel.rowTaps, weights.row);
    convolveSeparably<T><<<table.blocks, kSeparableThreads, 0, stream>>>(table, weights);
  });
  return rest;
}

}  // namespace

void convolveByTiles(const std::vector<ConvolveKernel>& kernels, CudaStream stream) {
  using Item = BatchItem<ConvolveKernel>;
  // The weights leave less room for a table than launchByVariant fills.
  constexpr int kCapacity = (kBatchTableBytes - sizeof(SeparableWeights)) / (sizeof(Item) + sizeof(unsigned));
  std::map<std::tuple<SampleType, int, const float*, int, const float*, int>, std::vector<Item>> groups;
  for (const ConvolveKernel& kernel : kernels) {
    groups[{kernel.source.shape.type, kernel.terms, kernel.column, kernel.columnTaps, kernel.rows,
            kernel.rowTaps}]
        .push_back({kernel, TileGrid(kernel.target.shape, tileWidthFor(kernel), kRun)});
  }
  for (const auto& [filter, items] : groups) {
    for (std::span<const Item> rest = items; !rest.empty();) {
      rest = rest.size() == 1 ? launchNextTiles<BatchTable<ConvolveKernel, 1>>(rest, stream)
                              : launchNextTiles<BatchTable<ConvolveKernel, kCapacity>>(rest, stream);
    }
  }
}

}  // namespace warpix
