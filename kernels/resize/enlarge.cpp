// The CPU's resize where it widens integers. The taps of a whole vector of results then lie within one vector
// of column sums, so a shuffle fetches them.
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

/// A block of the target goes through all its passes within the first cache.
constexpr int kEnlargedRows = 8;
constexpr int kEnlargedSamples = 384;

/// A target row, cut into runs of up to kLanes samples.
class EnlargedRuns {
 public:
  /// Where a run starts, in samples.
  struct Run {
    int from;
    int to;
  };

  explicit EnlargedRuns(const ResizeKernel& kernel) {
    const AxisTaps across = kernel.across;
    const int channels = kernel.target.shape.channels, width = kernel.target.shape.width;
    for (int x = 0; x < width; ++x) taps = std::max(taps, across.spans[x].count);
    std::vector<int32_t> firstTaps(size_t(width) * channels);
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < channels; ++c) firstTaps[x * channels + c] = across.spans[x].first * channels + c;
    }
    for (int to = 0; to < width * channels;) {
      const Run run = runs.emplace_back(Run{firstTaps[to] - to % channels, to});
      while (to < minOf(run.to + kLanes, width * channels) && firstTaps[to] - run.from < kLanes) ++to;
    }
    table_ = Buffer(runs.size() * (taps + 1) * sizeof(Floats));
    memset(table_.data(), 0, table_.size());
    runs.push_back({0, width * channels});
    for (size_t i = 0; i + 1 < runs.size(); ++i) {
      int32_t* offsets = offsetsOf(i);
      float* weights = weightsOf(i);
      for (int lane = 0, x = runs[i].to / channels; lane < runs[i + 1].to - runs[i].to; ++lane) {
        x += runs[i].to + lane == (x + 1) * channels ? 1 : 0;
        offsets[lane] = firstTaps[runs[i].to + lane] - runs[i].from;
        for (int k = 0; k < across.spans[x].count; ++k) weights[k * kLanes + lane] = across.weightsOf(x)[k];
      }
    }
  }

  /// Of each lane's first tap, after `from`.
  int32_t* offsetsOf(size_t run) const { return table_.data<int32_t>() + run * (taps + 1) * kLanes; }
  /// A vector for each tap. Shorter spans end in zeros.
  float* weightsOf(size_t run) const { return table_.data<float>() + (run * (taps + 1) + 1) * kLanes; }

  int taps = 0;
  /// One more marks the row's end.
  std::vector<Run> runs;

 private:
  Buffer table_;
};

/// Room for a block's samples, and for the vectors that reach beyond them.
constexpr int kEnlargedPitch = roundUpTo(kEnlargedSamples + 4 * kMostEnlargingTaps, kRunSamples) + kLanes;
using EnlargedBlock = float[kEnlargedRows][kEnlargedPitch];

/// Stores N sums of `term(i, k)` over the taps, `pitch` apart. They are those of addWeightedTaps(), since all
/// taps are finite and fit one block.
template <int N, class Term>
HWY_INLINE void sumFiniteTaps(ptrdiff_t taps, Term term, float* results, ptrdiff_t pitch) {
  Floats totals[N];
  for (int i = 0; i < N; ++i) totals[i] = term(i, 0);
  for (ptrdiff_t k = 1; k < taps; ++k) {
    for (int i = 0; i < N; ++i) totals[i] = totals[i] + term(i, k);
  }
  for (int i = 0; i < N; ++i) hn::StoreU(totals[i], kFloats, results + i * pitch);
}

void sumRunsAcross(const EnlargedRuns& row, size_t first, size_t end, ptrdiff_t channels, int left,
                   const EnlargedBlock& sums, EnlargedBlock& HWY_RESTRICT results) {
  const ptrdiff_t taps = row.taps;
  for (size_t i = first; i < end; ++i) {
    const auto offsets = hn::SetTableIndices(kFloats, row.offsetsOf(i));
    const float* weights = row.weightsOf(i);
    const ptrdiff_t from = row.runs[i].from - left;
    const ptrdiff_t to = row.runs[i].to - row.runs[first].to;
    const auto term = [&](int r, ptrdiff_t k) HWY_ATTR {
      return hn::TableLookupLanes(hn::LoadU(kFloats, sums[r] + from + k * channels), offsets) *
             hn::Load(kFloats, weights + k * kLanes);
    };
    sumFiniteTaps<kEnlargedRows>(taps, term, results[0] + to, kEnlargedPitch);
  }
}

/// The column sums of `count` samples from `left` on, for target rows `top` up to `bottom`. Where these share
/// their source rows, each of those is converted only once.
template <class T>
void sumRunsDown(const ResizeKernel& kernel, int top, int bottom, int left, int count, const uint8_t** rows,
                 EnlargedBlock& HWY_RESTRICT sums) {
  constexpr int kMostSharedRows = kEnlargedRows + kMostEnlargingTaps;
  const AxisTaps down = kernel.down;
  const int first = down.spans[top].first;
  const int sharedRows = down.spans[bottom - 1].first + down.spans[bottom - 1].count - first;
  if (sharedRows > kMostSharedRows) {
    for (int y = top; y < bottom; ++y) {
      for (int k = 0; k < down.spans[y].count; ++k) rows[k] = kernel.source.row(down.spans[y].first + k);
      sumColumns({kSampleTypeOf<T>, rows, down.weightsOf(y), down.spans[y].count, 0}, left, count,
                 sums[y - top]);
    }
    return;
  }
  HWY_ALIGN float shared[kMostSharedRows][kEnlargedPitch];
  for (int r = 0; r < sharedRows; ++r) {
    const T* samples = kernel.source.row<T>(first + r) + left;
    int i = 0;
    for (; i < count; i += kLanes) hn::Store(loadAs(kFloats, samples + i), kFloats, shared[r] + i);
    for (; i % kRunSamples != 0; i += kLanes) hn::Store(hn::Zero(kFloats), kFloats, shared[r] + i);
  }
  for (int y = top; y < bottom; ++y) {
    const TapSpan span = down.spans[y];
    const float* weights = down.weightsOf(y);
    for (ptrdiff_t i = 0; i < count; i += kRunSamples) {
      sumFiniteTaps<kRunVectors>(
          span.count,
          [&](int v, ptrdiff_t k) HWY_ATTR {
            return hn::Load(kFloats, shared[span.first - first + k] + i + v * kLanes) * weights[k];
          },
          sums[y - top] + i, kLanes);
    }
  }
}

/// toSample for values that an int holds, in a form that the compiler vectorises well.
template <class T>
void storeBounded(const float* HWY_RESTRICT values, int count, T* HWY_RESTRICT samples) {
  constexpr int kWhite = int(whiteOf(kSampleTypeOf<T>));
  for (int i = 0; i < count; ++i) {
    const float raised = values[i] + 0.5F;
    samples[i] = T(std::min(std::max(int(raised), 0), kWhite));
  }
}

template <class T>
void enlargeRows(const ResizeKernel& kernel, const EnlargedRuns& row, int begin, int end) {
  const int channels = kernel.source.shape.channels;
  const int sourceSamples = kernel.source.shape.width * channels;
  HWY_ALIGN EnlargedBlock sums = {};
  HWY_ALIGN EnlargedBlock results;
  std::vector<const uint8_t*> sourceRows(kernel.down.pitch);
  for (int top = begin; top < end; top += kEnlargedRows) {
    const int rows = std::min(kEnlargedRows, end - top);
    for (size_t first = 0; first + 1 < row.runs.size(); first += kEnlargedSamples / kLanes) {
      const size_t last = std::min(first + kEnlargedSamples / kLanes, row.runs.size() - 1);
      const int left = row.runs[first].from;
      const int right = std::min(row.runs[last - 1].from + kLanes + (row.taps - 1) * channels, sourceSamples);
      sumRunsDown<T>(kernel, top, top + rows, left, right - left, sourceRows.data(), sums);
      sumRunsAcross(row, first, last, channels, left, sums, results);
      const int to = row.runs[first].to;
      for (int r = 0; r < rows; ++r)
        storeBounded(results[r], row.runs[last].to - to, kernel.target.row<T>(top + r) + to);
    }
  }
}

}  // namespace

void enlargeImage(const ResizeKernel& kernel, ThreadPool& threads) {
  constexpr int kBandRows = 16;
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
  constexpr int kMostWidth = 1 << 16, kLeastRows = 16;
  const ImageShape &from = kernel.source.shape, &to = kernel.target.shape;
  if (from.type == SampleType::F32 || from.hasAlpha() || to.width < from.width || to.width > kMostWidth ||
      to.height < kLeastRows || kernel.across.pitch > kMostEnlargingTaps)
    return false;
  HWY_DYNAMIC_DISPATCH(enlargeImage)(kernel, threads);
  return true;
}

}  // namespace warpix
#endif
