#include "kernels/common/launches.cuh"
#include "kernels/filters/convolve.cuh"

namespace warpix {
namespace {

static_assert(ConvolveKernel::kSmallSide == 3);

/// A small filter, filled up to 3x3 with zeros.
struct SmallConvolution {
  ImageView source;
  ImageView target;
  Border border;
  /// Then it is the column times the first row.
  bool separable;
  float column[3] = {};
  float rows[3][3] = {};
  float divisor;

  static SmallConvolution of(const ConvolveKernel& kernel) {
    SmallConvolution small{kernel.source, kernel.target, kernel.border, kernel.terms == 1};
    small.divisor = kernel.divisor;
    std::copy_n(kernel.column, kernel.columnTaps, small.column + 1 - kernel.above());
    for (int term = 0; term < kernel.terms; ++term)
      std::copy_n(kernel.rows + term * kernel.rowTaps, kernel.rowTaps, small.rows[term] + 1 - kernel.left());
    return small;
  }

  /// Whether floats hold every product and sum exactly, as for whole weights and integer samples.
  bool isExact() const {
    if (source.shape.type == SampleType::F32) return false;
    double down = 0, across = 0;
    for (int y = 0; y < 3; ++y) {
      down += std::fabs(column[y]);
      for (const float weight : rows[y]) across += std::fabs(weight);
    }
    // Multiples of this are exact up to the largest sum.
    const double step = std::ldexp(1, std::ilogb(1 + down * across * whiteOf(source.shape.type)) - 23);
    const auto areMultiples = [](const float(&weights)[3], double of) {
      return std::all_of(weights, weights + 3, [&](double weight) { return std::fmod(weight, of) == 0; });
    };
    return areMultiples(column, 1) && areMultiples(rows[0], step) && areMultiples(rows[1], step) &&
           areMultiples(rows[2], step);
  }

  SmallConvolution multipliedOut() const {
    SmallConvolution full = *this;
    for (int i = 0; separable && i < 9; ++i) full.rows[i / 3][i % 3] = column[i / 3] * rows[0][i % 3];
    full.separable = false;
    return full;
  }
};

/// A thread walks down a column of chunks. Each row that it reads ends one row of sums, and adds to two more.
/// Exact sums are the same in any order, and fused.
template <class T, int kChannels, bool kExact>
struct ConvolveChunks {
  static constexpr int kRows = 8;
  static constexpr int kSamples = Chunk<T>::kSamples;
  static constexpr int kGroups = kSamples / kGroupSamples;
  /// A chunk with a pixel on either side.
  static constexpr int kSpan = kSamples + 2 * kChannels;

  static int2 threads(const SmallConvolution& kernel) {
    const ImageShape& shape = kernel.target.shape;
    return {int(shape.stride() / kRowAlignment), divideRoundingUp(shape.height, kRows)};
  }

  struct StoredSpan {
    /// Null in a constant border.
    const T* row = nullptr;
    StoredGroup<T> before = {};
    uint4 chunk = {};
    StoredGroup<T> after = {};
  };

  static __device__ __forceinline__ StoredSpan fetch(const SmallConvolution& kernel, int chunk, int y) {
    const int row = borderIndex(y, kernel.source.shape.height, kernel.border);
    if (row < 0) return {};
    const uint4* own = kernel.source.row<uint4>(row) + chunk;
    const auto* groups = reinterpret_cast<const StoredGroup<T>*>(own);
    return {kernel.source.row<T>(row), groups[chunk == 0 ? 0 : -1], *own, groups[kGroups]};
  }

  static __device__ __forceinline__ void widen(const StoredSpan& stored, float (&span)[kSpan]) {
    float values[kSamples + 2 * kGroupSamples];
    stored.before.widen(values);
#pragma unroll
    for (int i = 0; i < kGroups; ++i)
      reinterpret_cast<const StoredGroup<T>*>(&stored.chunk)[i].widen(values + (i + 1) * kGroupSamples);
    stored.after.widen(values + kGroupSamples + kSamples);
#pragma unroll
    for (int i = 0; i < kSpan; ++i) span[i] = values[kGroupSamples - kChannels + i];
  }

  /// Puts pixel `x` of the row, or zeros for -1, at `place` in the span, as far as it fits.
  static __device__ __forceinline__ void putPixel(const T* row, int x, int place, float (&span)[kSpan]) {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      const float value = row == nullptr || x < 0 ? 0.0F : float(row[size_t(x) * kChannels + c]);
#pragma unroll
      for (int i = 0; i < kSpan; ++i) span[i] = i == place + c ? value : span[i];
    }
  }

  /// A tap without weight does not count, even if it is NaN.
  static __device__ __forceinline__ float weighted(float tap, float weight) {
    return std::is_same_v<T, float> && weight == 0 ? 0 : tap * weight;
  }

  static __device__ __forceinline__ float across(const float (&span)[kSpan], int i,
                                                 const float (&weights)[3]) {
    return weighted(span[i], weights[0]) + weighted(span[i + kChannels], weights[1]) +
           weighted(span[i + 2 * kChannels], weights[2]);
  }

  static __device__ __forceinline__ float plusRow(float sum, const float (&span)[kSpan], int i,
                                                  const float (&weights)[3]) {
    const auto fused = [&](int k, float to) { return fmaf(span[i + k * kChannels], weights[k], to); };
    return kExact ? fused(2, fused(1, fused(0, sum))) : sum + across(span, i, weights);
  }

  static __device__ void run(const SmallConvolution& kernel, int chunk, int band) {
    const ImageShape& shape = kernel.source.shape;
    const int top = band * kRows, rows = minOf(kRows, shape.height - top);
    const int64_t samplesLeft = int64_t(shape.width) * kChannels - int64_t(chunk) * kSamples;
    if (samplesLeft <= 0 || rows <= 0) return;
    const int leftPixel = borderIndex(-1, shape.width, kernel.border);
    const int rightPixel = borderIndex(shape.width, shape.width, kernel.border);
    // The sums so far, for the row that was read last and the one below it.
    float level[kSpan] = {}, below[kSpan] = {};
    StoredSpan next = fetch(kernel, chunk, top - 1);
#pragma unroll 1
    for (int y = -1; y <= rows; ++y) {
      float span[kSpan], sums[kSamples] = {};
      widen(next, span);
      if (chunk == 0) putPixel(next.row, leftPixel, 0, span);
      if (samplesLeft < kSamples + kChannels)
        putPixel(next.row, rightPixel, int(samplesLeft) + kChannels, span);
      if (y < rows) next = fetch(kernel, chunk, top + y + 1);
      if (!kExact && kernel.separable) {
#pragma unroll
        for (int i = 0; i < kSpan; ++i) {
          const float tap = span[i];
          span[i] = level[i] + weighted(tap, kernel.column[2]);
          level[i] = below[i] + weighted(tap, kernel.column[1]);
          below[i] = weighted(tap, kernel.column[0]);
        }
#pragma unroll
        for (int i = 0; i < kSamples; ++i) sums[i] = across(span, i, kernel.rows[0]);
      } else {
#pragma unroll
        for (int i = 0; i < kSamples; ++i) {
          sums[i] = plusRow(level[i], span, i, kernel.rows[2]);
          level[i] = plusRow(below[i], span, i, kernel.rows[1]);
          below[i] = plusRow(-0.0F, span, i, kernel.rows[0]);
        }
      }
      if (y < 1) continue;
      divideSums(sums, kernel.divisor);
      Chunk<T> result;
#pragma unroll
      for (int i = 0; i < kSamples; ++i) result.samples[i] = sampleOfSum<T>(sums[i]);
      result.store(kernel.target, chunk, top + y - 1);
    }
  }
};

}  // namespace

void convolveInRegisters(const std::vector<ConvolveKernel>& kernels, CudaStream stream) {
  Launches<SmallConvolution> launches;
  for (const ConvolveKernel& kernel : kernels) {
    withPixelType(kernel.source.shape, [&](auto sample, auto channels) {
      using T = decltype(sample);
      const SmallConvolution small = SmallConvolution::of(kernel);
      if (small.isExact()) {
        launches.add(small.multipliedOut(),
                     ConvolveChunks<T, decltype(channels)::value, std::is_integral_v<T>>());
      } else {
        launches.add(small, ConvolveChunks<T, decltype(channels)::value, false>());
      }
    });
  }
  launches.run(stream);
}

}  // namespace warpix
