// The kernels that make one image of many, sample by sample. They see an image as one flat array.
// Empty samples are left out, and one that is empty in all frames stays so.
#pragma once

#include "kernels/filters/empties.hpp"

namespace warpix {

/// Exact for integers, over kMaxStackFrames.
template <class T>
using FrameSum = std::conditional_t<sizeof(T) == 1, uint32_t, double>;
constexpr int kMaxStackFrames = 1 << 24;

/// Takes one more frame into running totals.
struct FoldKernel {
  static constexpr const char* kName = "stack fold";
  enum class Fold : uint8_t { Sum, Max, Min };

  Fold fold;
  SampleType type;
  const void* frame;
  /// FrameSums for Sum or with `counts`, and otherwise samples.
  void* totals;
  size_t count;
  Empties empties;
  /// If samples may be empty: what each total is to be divided by. Alpha that marks them takes the maximum.
  uint32_t* counts = nullptr;
};

struct MeanKernel {
  static constexpr const char* kName = "stack mean";

  /// FrameSums of `frames` images of `type` that are otherwise like the target, `sumsPerRow` to a row.
  const void* sums;
  size_t sumsPerRow;
  SampleType type;
  int frames;
  /// Of any depth; white stays white.
  ImageView target;
  /// If not null, the number of frames for each sum.
  const uint32_t* counts = nullptr;
};

/// The median of each column of a one-channel image. Of an even number, it is the mean of the middle two.
struct MedianKernel {
  static constexpr const char* kName = "stack median";

  ImageView frames;
  /// A sample for each column.
  void* medians;
};

void launch(const FoldKernel& kernel, ThreadPool& threads);
void launch(const FoldKernel& kernel, CudaStream stream);
void launch(const MeanKernel& kernel, ThreadPool& threads);
void launch(const MeanKernel& kernel, CudaStream stream);
void launch(const MedianKernel& kernel, ThreadPool& threads);
void launch(const MedianKernel& kernel, CudaStream stream);

template <class T>
WARPIX_HD void foldAroundEmpties(const FoldKernel& kernel, size_t index) {
  using Fold = FoldKernel::Fold;
  const T* frame = static_cast<const T*>(kernel.frame);
  if (kernel.empties.marks(frame, index)) return;
  const FrameSum<T> sample = frame[index];
  FrameSum<T>& total = static_cast<FrameSum<T>*>(kernel.totals)[index];
  const Fold fold = kernel.empties.isAlpha(index) ? Fold::Max : kernel.fold;
  if (fold == Fold::Sum) {
    total += sample;
    ++kernel.counts[index];
    return;
  }
  const bool better = fold == Fold::Max ? total < sample : sample < total;
  if (better || kernel.counts[index] == 0 || std::isnan(double(sample))) total = sample;
  kernel.counts[index] = 1;
}

/// One step of a fold, for samples from `begin` to `end`. NaN wins over any number.
template <class T>
WARPIX_HD void foldSamples(const FoldKernel& kernel, size_t begin, size_t end) {
  if (kernel.counts != nullptr) {
    const FoldKernel own = kernel;  // Stores cannot change a local copy.
    for (size_t i = begin; i < end; ++i) foldAroundEmpties<T>(own, i);
    return;
  }
  const T* __restrict__ frame = static_cast<const T*>(kernel.frame);
  if (kernel.fold == FoldKernel::Fold::Sum) {
    FrameSum<T>* __restrict__ sums = static_cast<FrameSum<T>*>(kernel.totals);
    for (size_t i = begin; i < end; ++i) sums[i] += frame[i];
    return;
  }
  T* __restrict__ best = static_cast<T*>(kernel.totals);
  const bool greatest = kernel.fold == FoldKernel::Fold::Max;
  for (size_t i = begin; i < end; ++i) {
    const T better = greatest ? maxOf(best[i], frame[i]) : minOf(best[i], frame[i]);
    best[i] = std::is_same_v<T, float> && std::isnan(float(frame[i])) ? frame[i] : better;
  }
}

/// The mean of `count` samples of `type`, as a sample of `target`.
template <class To>
WARPIX_HD To roundedMean(double sum, uint32_t count, SampleType type, const ImageShape& target) {
  if (count == 0) return emptySample<To>(target);
  const double white = whiteOf(kSampleTypeOf<To>);
  const NoData noData = NoData::of(target);
  const double mean = sum * white / (double(count) * whiteOf(type));
  if constexpr (std::is_same_v<To, float>) {
    return noData.avoidedBy(toSample<float>(float(mean)));
  } else {
    return noData.avoidedBy(To(int(clampTo(mean + 0.5, 0.0, white))));
  }
}

template <class To>
WARPIX_HD To meanSample(const MeanKernel& kernel, int y, size_t sample) {
  const size_t index = y * kernel.sumsPerRow + sample;
  const double sum = kernel.type == SampleType::U8 ? static_cast<const FrameSum<uint8_t>*>(kernel.sums)[index]
                                                   : static_cast<const double*>(kernel.sums)[index];
  const uint32_t frames = kernel.counts != nullptr ? kernel.counts[index] : kernel.frames;
  return roundedMean<To>(sum, frames, kernel.type, kernel.target.shape);
}

/// Samples as unsigned integers of the same order. NaNs lie beyond the infinities.
template <class T>
struct SampleOrder {
  using Key = T;
  static WARPIX_HD Key keyOf(T sample) { return sample; }
  static WARPIX_HD T halfway(Key low, Key high) { return T((low + high + 1) / 2); }
};

template <>
struct SampleOrder<float> {
  using Key = uint32_t;
  static constexpr Key kSign = 0x80000000;

  static WARPIX_HD Key keyOf(float sample) {
    const auto bits = bitCast<Key>(sample);
    return bits ^ (Key(int32_t(bits) >> 31) | kSign);
  }
  static WARPIX_HD double valueOf(Key key) { return bitCast<float>((key & kSign) != 0 ? key ^ kSign : ~key); }
  static WARPIX_HD float halfway(Key low, Key high) {
    return toSample<float>(float((valueOf(low) + valueOf(high)) / 2));
  }
};

/// The medians of N columns from `first` on. It finds the upper middle sample bit by bit, by counting those
/// below a guess: that needs no memory and no branches, whatever the number of frames.
template <int N, bool kGaps, class T>
WARPIX_HD void findMedians(const ImageView& frames, size_t first, T* medians) {
  using Order = SampleOrder<T>;
  using Key = typename Order::Key;
  const int count = frames.shape.height;
  const NoData noData = NoData::of(frames.shape);
  // A gap lies below nothing.
  const auto keyOf = [&](T sample) { return kGaps && noData.marks(sample) ? Key(-1) : Order::keyOf(sample); };
  int gaps[N] = {};
  for (int frame = 0; kGaps && frame < count; ++frame) {
    for (int i = 0; i < N; ++i) gaps[i] += int(noData.marks(frames.row<T>(frame)[first + i]));
  }
  Key upper[N] = {};
  int belowUpper[N] = {};
  for (int bit = 8 * sizeof(Key) - 1; bit >= 0; --bit) {
    Key guess[N];
    int below[N] = {};
    for (int i = 0; i < N; ++i) guess[i] = Key(upper[i] | Key(1) << bit);
    for (int frame = 0; frame < count; ++frame) {
      const T* samples = frames.row<T>(frame) + first;
      WARPIX_NO_UNROLL  // Unrolled, it would not be vectorised.
          for (int i = 0; i < N; ++i) below[i] += int(keyOf(samples[i]) < guess[i]);
    }
    for (int i = 0; i < N; ++i) {
      const int middle = (kGaps ? count - gaps[i] : count) / 2;
      upper[i] = below[i] <= middle ? guess[i] : upper[i];
      belowUpper[i] = below[i] <= middle ? below[i] : belowUpper[i];
    }
  }
  Key previous[N] = {};
  int nans[N] = {};
  for (int frame = 0; frame < count; ++frame) {
    const T* samples = frames.row<T>(frame) + first;
    WARPIX_NO_UNROLL
    for (int i = 0; i < N; ++i) {
      const Key key = keyOf(samples[i]);
      previous[i] = maxOf(previous[i], Key(key & -Key(key < upper[i])));
      if constexpr (std::is_same_v<T, float>)
        nans[i] += int(std::isnan(samples[i]) && !(kGaps && noData.marks(samples[i])));
    }
  }
  for (int i = 0; i < N; ++i) {
    const Key lower = belowUpper[i] > (count - gaps[i] - 1) / 2 ? previous[i] : upper[i];
    medians[i] = nans[i] != 0 ? toSample<T>(NAN) : Order::halfway(lower, upper[i]);
    if (kGaps) medians[i] = gaps[i] == count ? toSample<T>(noData.value) : noData.avoidedBy(medians[i]);
  }
}

}  // namespace warpix
