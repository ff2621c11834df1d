// A block makes one tile of the target in two passes, with the column sums between them in shared memory.
// In the vertical pass each warp takes a row; in the horizontal pass each thread takes a column of samples.
#include "kernels/common/batch.cuh"
#include "kernels/filters/taps.cuh"
#include "kernels/resize/resize.hpp"

namespace warpix {
namespace {

constexpr int kTileRows = 8;
constexpr int kResizeThreads = 32 * kTileRows;
/// A lane loads this many bytes of a source row at once.
constexpr int kLoadBytes = int(kRowAlignment);
/// The 8-bit samples that a warp loads at once. Tiles are as wide as this many source samples allow.
constexpr int kWindowSamples = 32 * kLoadBytes;
/// One load more, so that a block of taps of 4 channels fits wherever it starts.
constexpr int kLineSamples = kWindowSamples + kLoadBytes;
static_assert(4 * kBlockTaps <= kWindowSamples);

/// Where a line of column sums keeps a sample. The gaps spread a warp's 16-byte stores over all banks.
__host__ __device__ constexpr unsigned paddedIndex(unsigned sample) { return sample + sample / 32 * 4; }

using Lines = float[kTileRows][paddedIndex(kLineSamples)];

/// Whether a filter has more than one block of taps along either axis.
bool isLong(const ResizeKernel& kernel) { return maxOf(kernel.across.pitch, kernel.down.pitch) > kBlockTaps; }

template <int N>
__device__ __forceinline__ void multiplyByAlpha(float* samples, int channels) {
#pragma unroll
  for (int i = 0; i < N; i += 4) {
    samples[i] *= channels == 2 ? samples[i + 1] : samples[i + 3];
    if (channels == 4) samples[i + 1] *= samples[i + 3];
    samples[i + 2] *= samples[i + 3];
  }
}

/// The two passes over the tile whose first target row is `top`.
template <class T, bool kAlpha, bool kLong>
class TilePasses {
 public:
  __device__ __forceinline__ TilePasses(const ResizeKernel& kernel, int top, Lines& lines)
      : kernel_(kernel), top_(top), channels_(kernel.source.shape.channels), lines_(lines) {}

  /// Fills the lines with the column sums of source pixels `left` to `right`. The whole block calls it.
  __device__ __forceinline__ void sumColumns(int left, int right) {
    const size_t first = size_t(left) * channels_;
    left_ = left;
    skipped_ = int(first % kLoadSamples);
    const int row = int(threadIdx.x / 32);
    if (top_ + row < kernel_.target.shape.height) {
      const TapSpan span = kernel_.down.spans[top_ + row];
      const float* weights = kernel_.down.weightsOf(top_ + row);
      const uint8_t* corner = kernel_.source.row(span.first) + (first - skipped_) * sizeof(T);
      const int samples = skipped_ + (right - left) * channels_;
#pragma unroll 1
      for (int sample = int(threadIdx.x % 32) * kLoadSamples; sample < samples; sample += 32 * kLoadSamples)
        sumColumnRun(corner + sample * sizeof(T), weights, span.count, lines_[row] + paddedIndex(sample));
    }
    __syncthreads();
  }

  /// For each row, the sum of one block of taps from `begin` on, for channel `c` of target pixel `x`.
  __device__ __forceinline__ void sumAcross(int x, int c, int begin, float (&sums)[kTileRows]) const {
    const TapSpan span = kernel_.across.spans[x];
    const int first = skipped_ + (span.first + begin - left_) * channels_ + c;
    const int count = minOf(span.count - begin, kBlockTaps);
    sumTapBlock<kFinite>(kernel_.across.weightsOf(x) + begin, 0, count, sums, [&](int k, float* taps) {
      const unsigned index = paddedIndex(first + k * channels_);
#pragma unroll
      for (int row = 0; row < kTileRows; ++row) taps[row] = lines_[row][index];
    });
  }

  /// Stores channel `c` of pixel `x` in each row, if `wanted`. Whole warps call it, with adjacent samples.
  __device__ __forceinline__ void store(int x, int c, bool wanted, const float (&sums)[kTileRows]) const {
    const int rows = wanted ? kernel_.target.shape.height - top_ : 0;
    uint8_t* next = kernel_.target.row(top_) + (size_t(x) * channels_ + c) * sizeof(T);
#pragma unroll
    for (int row = 0; row < kTileRows; ++row, next += kernel_.target.stride) {
      float value = sums[row];
      if constexpr (kAlpha) {
        float pixel[] = {value, __shfl_sync(~0U, value, channels_ - 1, channels_)};
        divideByAlpha(pixel);
        if (c != channels_ - 1) value = pixel[0];
      }
      const T sample = sampleOfSum<T>(value);
      if (row < rows) *reinterpret_cast<T*>(next) = sample;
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
  Lines& lines_;
  /// The first source pixel in the lines, and how many samples precede it there to align the loads.
  int left_ = 0;
  int skipped_ = 0;
};

template <class T, bool kAlpha, bool kLong, class Table>
__global__ void __launch_bounds__(kResizeThreads) resizeTiles(const __grid_constant__ Table table) {
  __shared__ alignas(16) Lines lines;
  const auto [item, origin] = table.blockTile();
  const ResizeKernel& kernel = item.kernel;
  const int channels = kernel.target.shape.channels;
  const int width = minOf(item.grid.tileWidth, kernel.target.shape.width - origin.x);
  const int samples = width * channels;
  const int left = kernel.across.spans[origin.x].first;
  const TapSpan last = kernel.across.spans[origin.x + width - 1];
  TilePasses<T, kAlpha, kLong> passes(kernel, origin.y, lines);
  if constexpr (!kLong) passes.sumColumns(left, last.first + last.count);

    // Threads past the end of the tile repeat its last sample, and store nothing.
#pragma unroll 1
  for (int i = int(threadIdx.x); i < roundUpTo(samples, kLong ? kResizeThreads : 32); i += kResizeThreads) {
    const unsigned sample = minOf(i, samples - 1);
    const int x = origin.x + int(sample / channels);
    const int c = int(sample % channels);
    float sums[kTileRows] = {};
    if constexpr (kLong) {
      // A tile with several blocks of taps across is one pixel wide, and the lines hold one block at a time.
      for (int begin = 0; begin < last.count; begin += kBlockTaps) {
        passes.sumColumns(left + begin, last.first + minOf(begin + kBlockTaps, last.count));
        float block[kTileRows] = {};
        if (i < samples) passes.sumAcross(x, c, begin, block);
#pragma unroll
        for (int row = 0; row < kTileRows; ++row) sums[row] += block[row];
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
    items.push_back({kernel, TileGrid(kernel.target.shape, tileWidthOf(kernel), kTileRows)});
  const auto variantOf = [](const ResizeKernel& kernel) {
    return std::tuple(kernel.source.shape.type, kernel.source.shape.hasAlpha(), isLong(kernel));
  };
  launchByVariant(items, variantOf, [&](const auto& table, const ResizeKernel& kernel) {
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      withBool(kernel.source.shape.hasAlpha(), [&](auto alpha) {
        withBool(isLong(kernel), [&](auto longFilter) {
          resizeTiles<decltype(sample), decltype(alpha)::value, decltype(longFilter)::value>
              <<<table.blocks, kResizeThreads, 0, stream>>>(table);
        });
      });
    });
  });
}

}  // namespace warpix
