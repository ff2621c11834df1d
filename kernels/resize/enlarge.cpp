// The CPU's horizontal pass where it enlarges. The taps of a whole vector of results then lie within one
// vector of the source, so a shuffle fetches them.
#include "core/buffer.hpp"
#include "core/thread_pool.hpp"
#include "kernels/resize/resize.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resize/enlarge.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

constexpr int kEnlargedRows = 4;

/// A target row, cut into runs of up to kLanes samples.
struct EnlargedRuns {
  struct Run {
    /// In samples.
    int from;
    int to;
    /// Of each lane's first tap, after `from`.
    int32_t offsets[kLanes];
  };

  explicit EnlargedRuns(const ResizeKernel& kernel) {
    const AxisTaps& across = kernel.across;
    const int channels = kernel.target.shape.channels, width = kernel.target.shape.width;
    for (int x = 0; x < width; ++x) taps = std::max(taps, across.spans[x].count);
    for (int x = 0, c = 0; x < width;) {
      Run& run = runs.emplace_back(Run{across.spans[x].first * channels, x * channels + c, {}});
      weights.resize(weights.size() + size_t(taps) * kLanes);
      float* own = &weights[weights.size() - size_t(taps) * kLanes];
      for (int lane = 0; lane < kLanes && x < width; ++lane) {
        const int offset = across.spans[x].first * channels + c - run.from;
        if (offset >= kLanes) break;
        run.offsets[lane] = offset;
        for (int k = 0; k < across.spans[x].count; ++k) own[k * kLanes + lane] = across.weightsOf(x)[k];
        c = c + 1 == channels ? 0 : c + 1;
        x += c == 0 ? 1 : 0;
      }
    }
  }

  int taps = 0;
  std::vector<Run> runs;
  /// A vector for each tap of each run. Shorter spans end in zeros.
  std::vector<float> weights;
};

/// The sums are those of addWeightedTaps(), since all taps are finite and fit one block.
template <class T>
void enlargeRows(const ResizeKernel& kernel, const EnlargedRuns& row, int begin, int end) {
  const ImageShape& from = kernel.source.shape;
  const ptrdiff_t channels = from.channels, taps = row.taps;
  const size_t sourceSamples = from.width * channels, samples = kernel.target.shape.width * channels;
  const size_t sumsPitch = roundUpTo<size_t>(sourceSamples + taps * channels + kLanes, kLanes);
  const size_t resultsPitch = samples + kLanes;
  const Buffer sumBytes(kEnlargedRows * sumsPitch * sizeof(float)),
      resultBytes(kEnlargedRows * resultsPitch * sizeof(T));
  memset(sumBytes.data(), 0, sumBytes.size());
  float* const sums = sumBytes.data<float>();
  T* const results = resultBytes.data<T>();
  std::vector<const uint8_t*> sources(kernel.down.pitch);
  for (int top = begin; top < end; top += kEnlargedRows) {
    const int count = std::min(kEnlargedRows, end - top);
    for (int r = 0; r < count; ++r) {
      const TapSpan span = kernel.down.spans[top + r];
      for (int k = 0; k < span.count; ++k) sources[k] = kernel.source.row(span.first + k);
      sumColumns({from.type, sources.data(), kernel.down.weightsOf(top + r), span.count, 0}, 0, sourceSamples,
                 sums + r * sumsPitch);
    }
    const float* weights = row.weights.data();
    for (const EnlargedRuns::Run& run : row.runs) {
      const auto offsets = hn::SetTableIndices(kFloats, run.offsets);
      const ptrdiff_t to = run.to;
      Floats totals[kEnlargedRows];
      for (Floats& total : totals) total = hn::Zero(kFloats);
      for (ptrdiff_t k = 0; k < taps; ++k, weights += kLanes) {
        const Floats weight = hn::LoadU(kFloats, weights);
        for (int r = 0; r < kEnlargedRows; ++r) {
          const Floats near = hn::LoadU(kFloats, sums + r * sumsPitch + run.from + k * channels);
          totals[r] = totals[r] + hn::TableLookupLanes(near, offsets) * weight;
        }
      }
      const hn::Rebind<T, decltype(kInts)> narrow;
      for (int r = 0; r < kEnlargedRows; ++r)
        hn::StoreU(hn::DemoteTo(narrow, toSampleBits<T>(totals[r])), narrow, results + r * resultsPitch + to);
    }
    for (int r = 0; r < count; ++r)
      memcpy(kernel.target.row(top + r), results + r * resultsPitch, samples * sizeof(T));
  }
}

}  // namespace

void enlargeImage(const ResizeKernel& kernel, ThreadPool& threads) {
  constexpr int kBandRows = 32;
  const EnlargedRuns row(kernel);
  const int height = kernel.target.shape.height;
  const auto enlarge =
      kernel.target.shape.type == SampleType::U8 ? enlargeRows<uint8_t> : enlargeRows<uint16_t>;
  threads.forEach(divideRoundingUp(height, kBandRows), [&](size_t band) {
    enlarge(kernel, row, int(band) * kBandRows, std::min(int(band + 1) * kBandRows, height));
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(enlargeImage);

bool tryEnlarging(const ResizeKernel& kernel, ThreadPool& threads) {
  // Chosen values: the table of weights must be small, and serve enough rows to be worth making.
  constexpr int kMostTaps = 8, kMostWidth = 1 << 16, kLeastRows = 16;
  const ImageShape &from = kernel.source.shape, &to = kernel.target.shape;
  if (from.type == SampleType::F32 || from.hasAlpha() || to.width < from.width || to.width > kMostWidth ||
      to.height < kLeastRows || kernel.across.pitch > kMostTaps)
    return false;
  HWY_DYNAMIC_DISPATCH(enlargeImage)(kernel, threads);
  return true;
}

}  // namespace warpix
#endif
