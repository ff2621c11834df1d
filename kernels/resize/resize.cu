// A block makes one tile of the target in two passes, with the column sums between them in shared memory.
// In the vertical pass each warp takes whole rows; in the horizontal pass each thread takes a column of
// samples.
#include "kernels/common/batch.cuh"
#include "kernels/common/registers.cuh"
#include "kernels/filters/taps.cuh"
#include "kernels/resize/resize.hpp"

namespace warpix {
namespace {

constexpr int kResizeWarps = 8;
constexpr int kResizeThreads = 32 * kResizeWarps;
/// A lane loads this many bytes of a source row at once.
constexpr int kLoadBytes = int(kRowAlignment);
/// The 8-bit samples that a warp loads at once. Tiles are as wide as this many source samples allow.
constexpr int kWindowSamples = 32 * kLoadBytes;
/// One load more, so that a block of taps of 4 channels fits wherever it starts.
constexpr int kLineSamples = kWindowSamples + kLoadBytes;
static_assert(4 * kBlockTaps <= kWindowSamples);

/// Where a line of column sums keeps a sample. The gaps spread a warp's 16-byte stores over all banks.
__host__ __device__ constexpr unsigned paddedIndex(unsigned sample) { return sample + sample / 32 * 4; }

template <int kRows>
using Lines = float[kRows][paddedIndex(kLineSamples)];

/// Whether a filter has more than one block of taps along either axis.
bool isLong(const ResizeKernel& kernel) { return maxOf(kernel.across.pitch, kernel.down.pitch) > kBlockTaps; }

/// An enlargement has few taps for each sample, so finding them counts. Tall tiles share that among more
/// rows.
bool isTall(const ResizeKernel& kernel) {
  const ImageShape &from = kernel.source.shape, &to = kernel.target.shape;
  return from.type == SampleType::U8 && !from.hasAlpha() && to.width >= from.width &&
         to.height >= from.height;
}

template <int N>
__device__ __forceinline__ void multiplyByAlpha(float* samples, int channels) {
#pragma unroll
  for (int i = 0; i < N; i += 4) {
    samples[i] *= channels == 2 ? samples[i + 1] : samples[i + 3];
    if (channels == 4) samples[i + 1] *= samples[i + 3];
    samples[i + 2] *= samples[i + 3];
  }
}

/// Calls `add(load(), weight)` for `count` taps in order, with the loads of four at a time in flight.
template <class Load, class Add>
__device__ __forceinline__ void forEachTap(const float* weights, int count, Load load, Add add) {
#pragma unroll 1
  for (; count >= 4; count = opaque(count - 4), weights = opaque(weights + 4)) {
    const decltype(load()) taps[] = {load(), load(), load(), load()};
#pragma unroll
    for (int k = 0; k < 4; ++k) add(taps[k], __ldg(weights + k));
  }
#pragma unroll 1
  for (; count > 0; --count, weights = opaque(weights + 1)) add(load(), __ldg(weights));
}

/// Adds each integer of a load, times `weight`, to its sum. A byte permutation makes the float 2^23 + sample,
/// and since 2^23 * weight is exact, one fused operation then gives just the rounded product.
template <class T, int N>
__device__ __forceinline__ void addProducts(uint4 samples, float weight, float (&sums)[N]) {
  const unsigned words[] = {samples.x, samples.y, samples.z, samples.w};
  const float excess = weight * -0x1p23F;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const unsigned selector = sizeof(T) == 1 ? 0x7440 + i % 4 : i % 2 == 0 ? 0x7410 : 0x7432;
    sums[i] += fmaf(__uint_as_float(__byte_perm(words[i * 4 / N], 0x4B000000, selector)), weight, excess);
  }
}

/// The two passes over the tile whose first target row is `top`.
template <class T, bool kAlpha, bool kLong, int kRows>
class TilePasses {
 public:
  __device__ __forceinline__ TilePasses(const ResizeKernel& kernel, int top, Lines<kRows>& lines)
      : kernel_(kernel), top_(top), channels_(kernel.source.shape.channels), lines_(lines) {}

  /// Fills the lines with the column sums of source pixels `left` to `right`. The whole block calls it.
  __device__ __forceinline__ void sumColumns(int left, int right) {
    const size_t first = size_t(left) * channels_;
    left_ = left;
    skipped_ = int(first % kLoadSamples);
    const int samples = skipped_ + (right - left) * channels_;
    const int rows = minOf(kRows, kernel_.target.shape.height - top_);
#pragma unroll 1
    for (int sample = int(threadIdx.x % 32) * kLoadSamples; sample < samples; sample += 32 * kLoadSamples) {
      const uint8_t* run = kernel_.source.data + (first - skipped_ + sample) * sizeof(T);
#pragma unroll 1
      for (int row = int(threadIdx.x / 32); row < rows; row += kResizeWarps) {
        const TapSpan span = kernel_.down.spans[top_ + row];
        sumColumnRun(run + span.first * kernel_.source.stride, kernel_.down.weightsOf(top_ + row), span.count,
                     lines_[row] + paddedIndex(sample));
        if (kRows == kResizeWarps) break;
      }
    }
    __syncthreads();
  }

  /// For each row, the sum of one block of taps from `begin` on, for channel `c` of target pixel `x`.
  __device__ __forceinline__ void sumAcross(int x, int c, int begin, float (&sums)[kRows]) const {
    const TapSpan span = kernel_.across.spans[x];
    unsigned next = skipped_ + (span.first + begin - left_) * channels_ + c;
    const auto locate = [&] {
      const unsigned sample = next;
      next = opaque(next + channels_);
      return paddedIndex(sample);
    };
    const int count = kLong ? minOf(span.count - begin, kBlockTaps) : span.count;
    forEachTap(kernel_.across.weightsOf(x) + begin, count, locate, [&](unsigned index, float weight) {
      if (!kFinite && weight == 0) return;
#pragma unroll
      for (int row = 0; row < kRows; ++row) sums[row] += lines_[row][index] * weight;
    });
  }

  /// Stores channel `c` of pixel `x` in each row, if `wanted`. Whole warps call it, with adjacent samples.
  __device__ __forceinline__ void store(int x, int c, bool wanted, const float (&sums)[kRows]) const {
    const int rows = wanted ? kernel_.target.shape.height - top_ : 0;
    size_t next = __cvta_generic_to_global(kernel_.target.row<T>(top_) + (size_t(x) * channels_ + c));
#pragma unroll
    for (int row = 0; row < kRows; ++row, next = opaque(next + kernel_.target.stride)) {
      float value = sums[row];
      if constexpr (kAlpha) {
        float pixel[] = {value, __shfl_sync(~0U, value, channels_ - 1, channels_)};
        divideByAlpha(pixel);
        if (c != channels_ - 1) value = pixel[0];
      }
      const T sample = sampleOfSum<T>(value);
      if (row < rows) *static_cast<T*>(__cvta_global_to_generic(next)) = sample;
    }
  }

 private:
  static constexpr int kLoadSamples = kLoadBytes / sizeof(T);
  static constexpr bool kFinite = !std::is_same_v<T, float>;

  /// The last run of a row may end in its padding.
  __device__ __forceinline__ void sumColumnRun(const uint8_t* run, const float* weights, int count,
                                               float* line) const {
    const auto load = [&](int k, float* taps) {
      const auto* samples =
          static_cast<const T*>(__builtin_assume_aligned(run + k * kernel_.source.stride, kLoadBytes));
#pragma unroll
      for (int i = 0; i < kLoadSamples; i += kGroupSamples) loadGroup(samples + i, taps + i);
      if constexpr (kAlpha) multiplyByAlpha<kLoadSamples>(taps, channels_);
    };
    float sums[kLoadSamples] = {};
    if constexpr (kLong) {
      addWeightedTaps<kFinite>(weights, count, sums, load);
    } else if constexpr (kFinite && !kAlpha) {
      const auto loadNext = [&] {
        const uint4 samples = __ldg(reinterpret_cast<const uint4*>(run));
        run = opaque(run + kernel_.source.stride);
        return samples;
      };
      forEachTap(weights, count, loadNext,
                 [&](uint4 samples, float weight) { addProducts<T>(samples, weight, sums); });
    } else {
      sumTapBlock<kFinite>(weights, 0, count, sums, load);
    }
#pragma unroll
    for (int i = 0; i < kLoadSamples; i += 4)
      *reinterpret_cast<float4*>(line + i) = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  }

  const ResizeKernel& kernel_;
  int top_;
  int channels_;
  Lines<kRows>& lines_;
  /// The first source pixel in the lines, and how many samples precede it there to align the loads.
  int left_ = 0;
  int skipped_ = 0;
};

/// Sums of integers would take registers enough to cost a block. 0 leaves the choice to the compiler.
template <class T, bool kLong>
constexpr int kLeastBlocks = kLong || std::is_same_v<T, float> ? 0 : 5;

template <class T, bool kAlpha, bool kLong, int kRows, class Table>
__global__ void __launch_bounds__(kResizeThreads, residentBlocks(kLeastBlocks<T, kLong>, kResizeThreads))
    resizeTiles(const __grid_constant__ Table table) {
  __shared__ alignas(16) Lines<kRows> lines;
  const auto [item, origin] = table.blockTile();
  const ResizeKernel& kernel = item.kernel;
  const int channels = kernel.target.shape.channels;
  const int width = minOf(item.grid.tileWidth, kernel.target.shape.width - origin.x);
  const int samples = width * channels;
  // 2^16 / channels, rounded up, which divides a tile's samples exactly.
  const unsigned perChannel = channels == 3 ? 0x5556 : 0x10000 >> channels / 2;
  const int left = kernel.across.spans[origin.x].first;
  const TapSpan last = kernel.across.spans[origin.x + width - 1];
  TilePasses<T, kAlpha, kLong, kRows> passes(kernel, origin.y, lines);
  if constexpr (!kLong) passes.sumColumns(left, last.first + last.count);

    // Threads past the end of the tile repeat its last sample, and store nothing.
#pragma unroll 1
  for (int i = int(threadIdx.x); i < roundUpTo(samples, kLong ? kResizeThreads : 32); i += kResizeThreads) {
    const unsigned sample = minOf(i, samples - 1);
    const unsigned pixel = sample * perChannel >> 16;
    const int x = origin.x + int(pixel);
    const int c = int(sample - pixel * channels);
    float sums[kRows] = {};
    if constexpr (kLong) {
      // A tile with several blocks of taps across is one pixel wide, and the lines hold one block at a time.
      for (int begin = 0; begin < last.count; begin += kBlockTaps) {
        passes.sumColumns(left + begin, last.first + minOf(begin + kBlockTaps, last.count));
        float block[kRows] = {};
        if (i < samples) passes.sumAcross(x, c, begin, block);
#pragma unroll
        for (int row = 0; row < kRows; ++row) sums[row] += block[row];
        __syncthreads();
      }
    } else {
      passes.sumAcross(x, c, 0, sums);
    }
    passes.store(x, c, i < samples, sums);
  }
}

/// The most target pixels whose taps are sure to fit a line, within a limit that keeps tiles plentiful.
int tileWidthOf(const ResizeKernel& kernel) {
  const ImageShape& source = kernel.source.shape;
  const int skipped = kLoadBytes / bytesPerSample(source.type) - 1;
  const int sparePixels = (kWindowSamples - skipped) / source.channels - kernel.across.pitch;
  if (kernel.across.pitch > kBlockTaps || sparePixels <= 0) return 1;
  const int64_t fitting = int64_t(sparePixels) * kernel.target.shape.width / source.width + 1;
  return int(minOf<int64_t>(fitting, (isLong(kernel) ? 1 : 4) * kResizeThreads / source.channels));
}

template <class Visitor>
void withBool(bool value, Visitor&& visit) {
  if (value) return visit(std::true_type{});
  return visit(std::false_type{});
}

}  // namespace

void launch(Batch<ResizeKernel> batch, CudaStream stream) {
  std::vector<BatchItem<ResizeKernel>> items;
  for (const ResizeKernel& kernel : batch.kernels)
    items.push_back({kernel, TileGrid(kernel.target.shape, tileWidthOf(kernel),
                                      (isTall(kernel) ? 2 : 1) * kResizeWarps)});
  const auto variantOf = [](const ResizeKernel& kernel) {
    return std::tuple(kernel.source.shape.type, kernel.source.shape.hasAlpha(), isLong(kernel),
                      isTall(kernel));
  };
  launchByVariant(items, variantOf, [&](const auto& table, const ResizeKernel& kernel) {
    if (isTall(kernel)) {
      resizeTiles<uint8_t, false, false, 2 * kResizeWarps>
          <<<table.blocks, kResizeThreads, 0, stream>>>(table);
      return;
    }
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      withBool(kernel.source.shape.hasAlpha(), [&](auto alpha) {
        withBool(isLong(kernel), [&](auto longFilter) {
          resizeTiles<decltype(sample), decltype(alpha)::value, decltype(longFilter)::value, kResizeWarps>
              <<<table.blocks, kResizeThreads, 0, stream>>>(table);
        });
      });
    });
  });
}

}  // namespace warpix
