#include "kernels/common/grid.cuh"
#include "kernels/common/prefix_sum.cuh"
#include "kernels/compare/ssim.hpp"

namespace warpix {
namespace {

constexpr int kSsimThreads = 128;
constexpr int kSsimHalo = 2 * kSsimRadius;

/// Markstein's correctly rounded division, without the branch for extreme exponents. Integer samples give no
/// such divisor, and a quotient that is so small changes no loss.
struct FractionsInRange {
  static __device__ __forceinline__ float fraction(float dividend, float twice, float offset) {
    const float divisor = fmaf(twice, 0.5F, offset);  // Halving is exact.
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
    reciprocal = fmaf(reciprocal, fmaf(-divisor, reciprocal, 1), reciprocal);
    const float estimate = dividend * reciprocal;
    return fmaf(reciprocal, fmaf(-divisor, estimate, dividend), estimate);
  }
};

/// scaledSsimLoss, truncated. The product is exact, and the conversion takes what is negative to 0.
__device__ __forceinline__ uint32_t lossUnits(float loss) {
  return __float2uint_rz(fmaf(fminf(loss, 2), kSsimLossUnits, 0.5F));
}

/// A block goes down its tile in steps of kRun rows. First each thread averages along one row, for a run of
/// kRun windows of one channel, and then down one column, with the last step's rows still in its registers.
template <class T, int kChannels, int kRun>
struct SsimTile {
  using Real = SsimReal<T>;
  using Fractions = std::conditional_t<std::is_same_v<Real, float>, FractionsInRange, PlainFractions>;

  /// In a row, counting each channel.
  static constexpr int kRuns = kSsimThreads / (kRun * kChannels) * kChannels;
  /// In windows. The losses of a column fit 32 bits.
  static constexpr int kWidth = kRun * kRuns / kChannels;
  static constexpr int kHeight = 144 / kRun * kRun - kSsimHalo;

  struct alignas(16) Moments {
    Real of[kSsimMoments];
  };
  /// A row has the first window of each run, then the second, and so on. Neither pass has bank conflicts.
  using RowMeans = Moments[kRun][kSsimThreads + kRuns % 8];

  static __device__ __forceinline__ void setTaps(Real (&taps)[kSsimMoments][kRun + kSsimHalo], int i, T first,
                                                 T second) {
    if constexpr (std::is_same_v<T, float>) {
      const Real a = std::isfinite(first) ? first : 0.0F, b = std::isfinite(second) ? second : 0.0F;
      taps[0][i] = a + b;
      taps[2][i] = a - b;
    } else {
      taps[0][i] = Real(first + second);
      taps[2][i] = Real(first - second);
    }
    taps[1][i] = taps[0][i] * taps[0][i];
    taps[3][i] = taps[2][i] * taps[2][i];
  }

  static __device__ __forceinline__ Moments meansFrom(const Real (&taps)[kSsimMoments][kRun + kSsimHalo],
                                                      int first) {
    Moments means;
#pragma unroll
    for (int moment = 0; moment < kSsimMoments; ++moment) {
      Real window[kSsimWindow];
#pragma unroll
      for (int i = 0; i < kSsimWindow; ++i) window[i] = taps[moment][first + i];
      means.of[moment] = windowMean<Real>(window);
    }
    return means;
  }

  static __device__ __forceinline__ void averageRun(const T* first, const T* second, Moments* means) {
    Real taps[kSsimMoments][kRun + kSsimHalo];
#pragma unroll
    for (int i = 0; i < kRun + kSsimHalo; ++i) {
      setTaps(taps, i, __ldg(first + i * kChannels), __ldg(second + i * kChannels));
      if (i >= kSsimHalo) means[(i - kSsimHalo) * kRuns] = meansFrom(taps, i - kSsimHalo);
    }
  }

  /// Bit i is set if the window counts whose first row is `top + i`, which may be above the tile.
  static __device__ __forceinline__ uint32_t countedRows(const SsimKernel& kernel, int x, int channel,
                                                         int top, int tileTop) {
    const int begin = maxOf(tileTop - top, 0), end = minOf(kernel.rows() - top, kRun);
    uint32_t counted = ~0U << begin & ~(~0U << end);
    if (kernel.ignored.data == nullptr) return counted;
#pragma unroll 1
    for (int i = begin; i < end; ++i) {
      if (kernel.ignored.row(top + i + kSsimRadius)[size_t(x + kSsimRadius) * kChannels + channel] != 0)
        counted &= ~(1U << i);
    }
    return counted;
  }

  static __device__ __forceinline__ uint32_t lossOfColumn(const SsimKernel& kernel, int2 origin) {
    __shared__ RowMeans rowMeans;
    // `place` is the thread's row in the first pass, and its window of the run in the second.
    const int run = int(threadIdx.x) % kRuns, place = int(threadIdx.x) / kRuns;
    // The last run of a row moves left to fit, and its windows that are another's then do not count.
    const int start = origin.x + run / kChannels * kRun;
    const int left = minOf(start, kernel.first.shape.width - kSsimHalo - kRun);
    const bool counts = place < kRun && left + place >= start;
    const size_t sample = size_t(left) * kChannels + run % kChannels;
    const T* first = kernel.first.row<T>(origin.y + place) + sample;
    const T* second = kernel.second.row<T>(origin.y + place) + sample;
    const int bottom = minOf(origin.y + kHeight, kernel.rows()) + kSsimHalo;
    Real taps[kSsimMoments][kRun + kSsimHalo] = {};
    uint32_t loss = 0;
#pragma unroll 1
    for (int y = origin.y; y < bottom; y += kRun) {
      if (place < kRun && y + place < bottom) averageRun(first, second, rowMeans[place] + run);
      first += kRun * (kernel.first.stride / sizeof(T));
      second += kRun * (kernel.second.stride / sizeof(T));
      const uint32_t counted =
          counts ? countedRows(kernel, left + place, run % kChannels, y - kSsimHalo, origin.y) : 0;
      __syncthreads();
      const auto takeRows = [&](int begin, int end, bool needed) {
#pragma unroll
        for (int i = begin; i < end; ++i) {
          const Moments means = rowMeans[i][threadIdx.x];
#pragma unroll
          for (int moment = 0; moment < kSsimMoments; ++moment)
            taps[moment][kSsimHalo + i] = means.of[moment];
          if (!needed) continue;
          const Real own = ssimLoss<Fractions>(meansFrom(taps, i).of, Real(whiteOf(kSampleTypeOf<T>)));
          const auto units = lossUnits(float(own));
          if ((counted & 1U << i) != 0) loss += units;
        }
      };
      // No window ends in the first rows of a tile.
      constexpr int kFirstRows = minOf(kSsimHalo, kRun);
      y == origin.y ? takeRows(0, kFirstRows, false) : takeRows(0, kFirstRows, true);
      takeRows(kFirstRows, kRun, true);
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kSsimMoments * kSsimHalo; ++i)
        taps[i / kSsimHalo][i % kSsimHalo] = taps[i / kSsimHalo][i % kSsimHalo + kRun];
    }
    return loss;
  }
};

template <class Tile>
__global__ void __launch_bounds__(kSsimThreads, sizeof(typename Tile::Real) == 4 ? 4 : 2)
    ssim(const __grid_constant__ SsimKernel kernel, TileGrid grid) {
  const auto loss = sumOverWarp<uint64_t>(Tile::lossOfColumn(kernel, grid.origin()));
  if (threadIdx.x % 32 == 0 && loss != 0) addAtomically(kernel.loss, loss);
}

template <class Tile>
void launchTiles(const SsimKernel& kernel, CudaStream stream) {
  const TileGrid grid({kernel.first.shape.width - kSsimHalo, kernel.rows()}, Tile::kWidth, Tile::kHeight);
  ssim<Tile><<<grid.blocks, kSsimThreads, 0, stream>>>(kernel, grid);
}

}  // namespace

void launch(const SsimKernel& kernel, CudaStream stream) {
  withPixelType(kernel.first.shape, [&](auto sample, auto channels) {
    using T = decltype(sample);
    constexpr int kChannels = decltype(channels)::value;
    // The longest that the registers hold, such that whole pixels leave few threads over.
    constexpr int kRun = (kChannels == 3 ? 14 : 16) * sizeof(float) / sizeof(SsimReal<T>);
    if (kernel.first.shape.width >= kRun + kSsimHalo) {
      launchTiles<SsimTile<T, kChannels, kRun>>(kernel, stream);
    } else {
      launchTiles<SsimTile<T, kChannels, 1>>(kernel, stream);
    }
  });
}

}  // namespace warpix
