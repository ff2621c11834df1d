#include "kernels/compare/ssim.hpp"

#include <atomic>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/compare/ssim.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/load-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

#include "kernels/compare/ssim_formulas.inl"

/// Sums the losses of tiles, a row at a time, so that the means of the last rows stay in the first cache.
template <class T>
class SsimTiles {
 public:
  explicit SsimTiles(const SsimKernel& kernel) : kernel_(kernel), channels_(kernel.first.shape.channels) {}

  uint64_t lossOfTile(int64_t left, int top) {
    left_ = left;
    width_ = int(minOf<int64_t>(kWidth, kernel_.columns() - left));
    const int bottom = minOf(top + SsimKernel::kTileHeight, kernel_.rows()) + 2 * kSsimRadius;
    if (isEqual(top, bottom)) return 0;
    HWY_ALIGN int32_t losses[kWidth] = {};
    for (int y = top; y < bottom; ++y) {
      loadMoments(y);
      averageRow(y);
      if (y >= top + 2 * kSsimRadius) addLosses(y - 2 * kSsimRadius, losses);
    }
    uint64_t loss = 0;
    for (int i = 0; i < width_; ++i) loss += losses[i];
    return loss;
  }

 private:
  using Real = SsimReal<T>;
  static constexpr hn::ScalableTag<Real> kReals{};
  using Reals = hn::Vec<hn::ScalableTag<Real>>;
  static constexpr int kStep = int(hn::MaxLanes(kReals));
  static constexpr int kWidth = SsimKernel::kTileWidth;

  int samples() const { return width_ + 2 * kSsimRadius * channels_; }

  bool isEqual(int top, int bottom) const {
    for (int y = top; y < bottom; ++y) {
      if (memcmp(kernel_.first.row<T>(y) + left_, kernel_.second.row<T>(y) + left_, samples() * sizeof(T)) !=
          0)
        return false;
    }
    return true;
  }

  static HWY_INLINE Reals loadFinite(const T* from) {
    const Reals value = loadAs(kReals, from);
    return std::is_same_v<T, float> ? hn::IfThenElseZero(hn::IsFinite(value), value) : value;
  }

  void loadMoments(int y) {
    const T* first = kernel_.first.row<T>(y) + left_;
    const T* second = kernel_.second.row<T>(y) + left_;
    for (int i = 0, count = samples(); i < count; i += kStep) {
      const Reals a = loadFinite(first + i);
      const Reals b = loadFinite(second + i);
      hn::Store(a + b, kReals, moments_[0] + i);
      hn::Store((a + b) * (a + b), kReals, moments_[1] + i);
      hn::Store(a - b, kReals, moments_[2] + i);
      hn::Store((a - b) * (a - b), kReals, moments_[3] + i);
    }
  }

  void averageRow(int y) {
    const int channels = channels_;
    for (int moment = 0; moment < kSsimMoments; ++moment) {
      for (int x = 0, width = width_; x < width; x += kStep) {
        Reals taps[kSsimWindow];
        WARPIX_UNROLL
        for (int i = 0; i < kSsimWindow; ++i)
          taps[i] = hn::LoadU(kReals, moments_[moment] + x + i * channels);
        hn::Store(windowMean<Real>(taps), kReals, rowMeans_[y % kSsimWindow][moment] + x);
      }
    }
  }

  /// Of the windows whose first row is `top`.
  void addLosses(int top, int32_t* losses) const {
    const hn::Rebind<float, hn::ScalableTag<Real>> floats;
    const hn::Rebind<int32_t, hn::ScalableTag<Real>> ints;
    const uint8_t* ignored = kernel_.ignored.data == nullptr
                                 ? nullptr
                                 : kernel_.ignored.row(top + kSsimRadius) + left_ + kSsimRadius * channels_;
    const Real* rows[kSsimWindow];
    for (int i = 0; i < kSsimWindow; ++i) rows[i] = rowMeans_[(top + i) % kSsimWindow][0];
    for (int x = 0, width = width_; x < width; x += kStep) {
      Reals means[kSsimMoments];
      WARPIX_UNROLL
      for (int moment = 0; moment < kSsimMoments; ++moment) {
        Reals taps[kSsimWindow];
        WARPIX_UNROLL
        for (int i = 0; i < kSsimWindow; ++i) taps[i] = hn::Load(kReals, rows[i] + moment * kWidth + x);
        means[moment] = windowMean<Real>(taps);
      }
      auto loss = asFloats(ssimLoss(means, Real(whiteOf(kSampleTypeOf<T>))));
      if (ignored != nullptr) loss = hn::IfThenZeroElse(loadAs(floats, ignored + x) > 0.0F, loss);
      const auto units = hn::ConvertTo(ints, scaledSsimLoss(loss, hn::Zero(floats)));
      hn::Store(hn::Load(ints, losses + x) + units, ints, losses + x);
    }
  }

  static HWY_INLINE auto asFloats(Reals values) {
    if constexpr (std::is_same_v<Real, float>) {
      return values;
    } else {
      return hn::DemoteTo(hn::Rebind<float, hn::ScalableTag<Real>>(), values);
    }
  }

  HWY_ALIGN Real moments_[kSsimMoments][kWidth + roundUpTo(2 * kSsimRadius * 4, kStep)] = {};
  HWY_ALIGN Real rowMeans_[kSsimWindow][kSsimMoments][kWidth];
  const SsimKernel& kernel_;
  int channels_;
  int64_t left_ = 0;
  int width_ = 0;
};

}  // namespace

uint64_t ssimLossOfTileRow(const SsimKernel& kernel, size_t row) {
  return withSampleType(kernel.first.shape.type, [&]<class T>(T) HWY_ATTR {
    SsimTiles<T> tiles(kernel);
    uint64_t loss = 0;
    for (int64_t left = 0; left < kernel.columns(); left += SsimKernel::kTileWidth)
      loss += tiles.lossOfTile(left, int(row) * SsimKernel::kTileHeight);
    return loss;
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(ssimLossOfTileRow);

void launch(const SsimKernel& kernel, ThreadPool& threads) {
  threads.forEach(kernel.tileRows(), [&](size_t row) {
    std::atomic_ref(*kernel.loss) += HWY_DYNAMIC_DISPATCH(ssimLossOfTileRow)(kernel, row);
  });
}

}  // namespace warpix
#endif
