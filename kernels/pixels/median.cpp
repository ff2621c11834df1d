#include "kernels/pixels/median.hpp"

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/median.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// Apart, so that these do not hide the scalar ones from other files of a unity build.
namespace of_vectors {

template <class V>
HWY_INLINE V minOf(V a, V b) {
  return hn::Min(a, b);
}

template <class V>
HWY_INLINE V maxOf(V a, V b) {
  return hn::Max(a, b);
}

#include "kernels/pixels/median_formulas.inl"

}  // namespace of_vectors

using of_vectors::MedianNetwork;

/// Makes rows one at a time: it sorts each column of a row's windows once, and then merges them.
template <class T, int kSide>
class MedianRows {
 public:
  explicit MedianRows(const WindowMedianKernel& kernel)
      : kernel_(kernel),
        channels_(kernel.source.shape.channels),
        samples_(kernel.source.shape.width * channels_),
        margin_(roundUpTo(kRadius * channels_, kKeys)),
        pitch_(roundUpTo(samples_, kKeys) + 2 * margin_),
        ranks_(hwy::AllocateAligned<Key>(size_t(kSide) * pitch_)),
        zeros_(kernel.border == Border::Constant ? pitch_ : 0) {
    std::fill_n(ranks_.get(), size_t(kSide) * pitch_, Key());
  }

  void make(int y) {
    sortColumns(y);
    for (int reach = 1; reach <= kRadius; ++reach) {
      fillBorder(-reach);
      fillBorder(kernel_.source.shape.width - 1 + reach);
    }
    merge(kernel_.target.row<Key>(y),
          kernel_.source.row<Key>(std::min(y + kRadius + 1, kernel_.source.shape.height - 1)));
    if constexpr (kOfFloats) {
      float* row = kernel_.target.row<float>(y);
      for (int i = 0; i < samples_; ++i) {
        if (std::isnan(row[i])) row[i] = medianAroundNan(kernel_, i, y);
      }
    }
  }

 private:
  static constexpr bool kOfFloats = std::is_same_v<T, float>;
  using Key = std::conditional_t<kOfFloats, int32_t, T>;
  using Keys = hn::Vec<hn::ScalableTag<Key>>;
  static constexpr hn::ScalableTag<Key> kTag{};
  static constexpr int kKeys = int(hn::MaxLanes(kTag));
  static constexpr int kRadius = kSide / 2;

  static HWY_INLINE Keys ordered(Keys bits) {
    if constexpr (kOfFloats) return hn::Xor(bits, bits >> 31 & INT32_MAX);
    return bits;
  }

  static HWY_INLINE Keys keysOf(Keys bits) {
    if constexpr (kOfFloats)
      return choose((bits & INT32_MAX) > bitCast<int32_t>(INFINITY), hn::Set(kTag, kNanKey), ordered(bits));
    return bits;
  }

  /// Of the row's first sample.
  Key* lowestRank() { return ranks_.get() + margin_; }

  void sortColumns(int y) {
    const Key* rows[kSide];
    for (int i = 0; i < kSide; ++i) {
      const int row = borderIndex(y + i - kRadius, kernel_.source.shape.height, kernel_.border);
      rows[i] = row < 0 ? zeros_.data() : kernel_.source.row<Key>(row);
    }
    Key* const lowest = lowestRank();
    for (ptrdiff_t x = 0, samples = samples_, pitch = pitch_; x < samples; x += kKeys) {
      Keys column[kSide];
      WARPIX_UNROLL
      for (int i = 0; i < kSide; ++i) column[i] = keysOf(hn::LoadU(kTag, rows[i] + x));
      MedianNetwork::sort(column);
      WARPIX_UNROLL
      for (int r = 0; r < kSide; ++r) hn::StoreU(column[r], kTag, lowest + r * pitch + x);
    }
  }

  void fillBorder(int x) {
    const int from = borderIndex(x, kernel_.source.shape.width, kernel_.border);
    for (ptrdiff_t r = 0; r < kSide; ++r) {
      Key* rank = lowestRank() + r * pitch_;
      for (int c = 0; c < channels_; ++c) rank[x * channels_ + c] = from < 0 ? 0 : rank[from * channels_ + c];
    }
  }

  /// Meanwhile it fetches the `next` row that will be sorted.
  void merge(Key* to, const Key* next) {
    const Key* const lowest = lowestRank();
    const ptrdiff_t samples = samples_, pitch = pitch_, channels = channels_;
    for (ptrdiff_t x = 0; x < samples; x += kKeys) {
      hwy::Prefetch(next + x);
      Keys window[kSide][kSide];
      WARPIX_UNROLL
      for (int i = 0; i < kSide * kSide; ++i)
        window[i / kSide][i % kSide] =
            hn::LoadU(kTag, lowest + i / kSide * pitch + x + (i % kSide - kRadius) * channels);
      const Keys medians = ordered(MedianNetwork::median<kOfFloats>(window, hn::Set(kTag, Key(kNanKey))));
      Key last[kKeys];
      hn::StoreU(medians, kTag, x + kKeys <= samples ? to + x : last);
      if (x + kKeys > samples) std::memcpy(to + x, last, (samples - x) * sizeof(Key));
    }
  }

  const WindowMedianKernel& kernel_;
  int channels_;
  int samples_;
  int margin_;
  int pitch_;
  hwy::AlignedFreeUniquePtr<Key[]> ranks_;
  std::vector<Key> zeros_;
};

void medianRows(const WindowMedianKernel& kernel, int begin, int end) {
  const auto make = [&](auto rows) HWY_ATTR {
    for (int y = begin; y < end; ++y) rows.make(y);
  };
  withSampleType(kernel.source.shape.type, [&]<class T>(T) HWY_ATTR {
    kernel.side == 3 ? make(MedianRows<T, 3>(kernel)) : make(MedianRows<T, 5>(kernel));
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(medianRows);

void launch(const WindowMedianKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.source.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(medianRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
