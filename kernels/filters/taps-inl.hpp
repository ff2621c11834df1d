// The vertical pass and the store that resizing and convolution share, for Highway vectors.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_TAPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_TAPS_INL
#undef WARPIX_TAPS_INL
#else
#define WARPIX_TAPS_INL
#endif

#include "kernels/common/load-inl.hpp"
#include "kernels/common/store-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

#include "kernels/filters/taps_formulas.inl"

/// Vectors that are summed at once, so that their chains of additions overlap.
constexpr int kRunVectors = 4;
constexpr int kRunSamples = kRunVectors * kLanes;
/// Samples processed at a time: a multiple of every channel count and of kRunSamples.
constexpr int kChunkSamples = 768;

/// Rows of an image, and a weight for each.
struct WeightedRows {
  SampleType type;
  const uint8_t* const* rows;
  const float* weights;
  int count;
  /// 2 or 4 if colour is to be multiplied by the last of so many channels, and otherwise 0.
  int alphaPeriod;
};

HWY_INLINE Floats timesAlpha(Floats samples, int period) {
  const auto isAlpha = hn::Eq(hn::Iota(kInts, 1) & (period - 1), hn::Zero(kInts));
  const Floats alpha = period == 2 ? hn::DupOdd(samples) : hn::Broadcast<3>(samples);
  return hn::IfThenElse(hn::RebindMask(kFloats, isAlpha), samples, samples * alpha);
}

template <int N, bool kAlpha, class T>
HWY_INLINE void sumColumnRun(const WeightedRows& from, size_t sample, float* line) {
  Floats sums[N] = {};
  addWeightedTaps(from.weights, from.count, sums, [&](int k, Floats* taps) HWY_ATTR {
    for (int v = 0; v < N; ++v) {
      taps[v] = loadAs(kFloats, reinterpret_cast<const T*>(from.rows[k]) + sample + v * kLanes);
      if constexpr (kAlpha) taps[v] = timesAlpha(taps[v], from.alphaPeriod);
    }
  });
  for (int v = 0; v < N; ++v) hn::StoreU(sums[v], kFloats, line + v * kLanes);
}

/// Writes the column sums of `count` samples, rounded up to whole vectors. `first` must start a pixel.
HWY_NOINLINE inline void sumColumns(const WeightedRows& from, size_t first, size_t count, float* line) {
  withSampleType(from.type, [&]<class T>(T) HWY_ATTR {
    size_t i = 0;
    if (from.alphaPeriod != 0) {
      for (; i < count; i += kLanes) sumColumnRun<1, true, T>(from, first + i, line + i);
    }
    for (; i + kRunSamples <= count; i += kRunSamples)
      sumColumnRun<kRunVectors, false, T>(from, first + i, line + i);
    for (; i < count; i += kLanes) sumColumnRun<1, false, T>(from, first + i, line + i);
  });
}

HWY_NOINLINE inline void storeSums(const float* sums, int count, const ImageView& target, int y,
                                   size_t first) {
  withSampleType(target.shape.type,
                 [&]<class T>(T) HWY_ATTR { storeRescaled(sums, count, 1, 0, target.row<T>(y) + first); });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
