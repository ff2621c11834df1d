// Each lane holds one query, so no sum crosses lanes, and a lane's cost is compared with its own limit.
#include "kernels/matching/nearest.hpp"

#include <algorithm>
#include <limits>

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matching/nearest.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats absoluteOf(Floats value) { return hn::Abs(value); }

#include "kernels/matching/nearest_formulas.inl"

constexpr hn::ScalableTag<uint8_t> kBytes;
constexpr hn::ScalableTag<int16_t> kShorts;
constexpr hn::ScalableTag<int64_t> kLongs;
using Longs = hn::Vec<hn::ScalableTag<int64_t>>;

/// The sums held in registers: this many vectors of queries against this many references.
constexpr int kPanelVectors = 2;
constexpr int kReferencesAtOnce = 4;

/// The dot product of the two 16-bit halves of each lane.
HWY_INLINE Ints pairProducts(Ints a, Ints b) {
  Ints odd = hn::Zero(kInts);
  const Ints even =
      hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, a), hn::BitCast(kShorts, b), odd, odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// A measure reads rows as words of type `Lane`, and `add` takes one word of each side into a sum.

template <MatchCost kCost>
struct FloatMeasure {
  using Lane = float;
  static HWY_INLINE Floats add(Floats sum, Floats query, Floats reference) {
    return HWY_NAMESPACE::withDifferenceAdded<kCost>(sum, query, reference);
  }
};

template <MatchCost kCost>
struct ByteMeasure {
  using Lane = int64_t;
  static HWY_INLINE Longs add(Longs sum, Longs query, Longs reference) {
    const auto a = hn::BitCast(kBytes, query);
    const auto b = hn::BitCast(kBytes, reference);
    if constexpr (kCost == MatchCost::DifferingBits) {
      return sum + hn::BitCast(kLongs, hn::SumsOf8(hn::PopulationCount(a ^ b)));
    }
    const auto differences = hn::SaturatedSub(a, b) | hn::SaturatedSub(b, a);
    if constexpr (kCost == MatchCost::AbsoluteDifferences) {
      return sum + hn::BitCast(kLongs, hn::SumsOf8(differences));
    }
    const Ints even = hn::BitCast(kInts, differences) & 0x00FF00FF;
    const Ints odd = (hn::BitCast(kInts, differences) >> 8) & 0x00FF00FF;
    const Longs halves = hn::BitCast(kLongs, pairProducts(even, even) + pairProducts(odd, odd));
    return sum + (halves & int64_t(UINT32_MAX)) + (halves >> 32);
  }
};

/// Squared differences of bytes as |q|^2 + |r|^2 - 2 q.r, on rows from widenedRows().
struct ProductMeasure {
  using Lane = int32_t;
  /// Up to here a cost fits a lane.
  static constexpr size_t kLongestRow = 32768;
  static HWY_INLINE Ints add(Ints sum, Ints query, Ints reference) {
    return sum + pairProducts(query, reference);
  }
};

/// Writes a row of bytes as 16-bit values, followed by the sum of their squares in 32 bits.
void widenRow(const uint8_t* HWY_RESTRICT row, size_t length, uint8_t* HWY_RESTRICT wide) {
  int32_t squares = 0;
  for (size_t i = 0; i < length; ++i) {
    const int16_t value = row[i];
    std::memcpy(wide + 2 * i, &value, sizeof value);
    squares += value * value;
  }
  std::memcpy(wide + 2 * length, &squares, sizeof squares);
}

/// Searches for the queries that fill kPanelVectors vectors.
template <class Measure>
class PanelSearch {
 public:
  using Lane = typename Measure::Lane;
  static constexpr hn::ScalableTag<Lane> kTag{};
  static constexpr int kVectorLanes = int(hn::MaxLanes(kTag));
  static constexpr int kQueries = kPanelVectors * kVectorLanes;

  PanelSearch(const NearestKernel& kernel, int first)
      : kernel_(kernel),
        first_(first),
        rowWords_(kernel.queries.stride / sizeof(Lane)),
        panel_(rowWords_ * kQueries * sizeof(Lane)) {
    for (int lane = 0; lane < kQueries; ++lane) {
      const bool used = first + lane < kernel.queries.count;
      const uint8_t* row = kernel.query(used ? first + lane : first);
      for (size_t word = 0; word < rowWords_; ++word) {
        panel_.data<Lane>()[word * kQueries + lane] = wordOf(row, word);
      }
      limits_[lane] = used ? kNoLimit : Lane(0);
      if (used) std::fill_n(kernel.heap(first + lane), kernel.k, noNeighbour());
    }
  }

  void run() {
    const DescriptorView& references = kernel_.references;
    for (int first = 0; first < references.count; first += kReferencesAtOnce) {
      const uint8_t* rows[kReferencesAtOnce];
      for (int r = 0; r < kReferencesAtOnce; ++r) {
        rows[r] = references.row(minOf(first + r, references.count - 1));
      }
      Vector costs[kReferencesAtOnce][kPanelVectors];
      measure(rows, costs);
      WARPIX_UNROLL
      for (int v = 0; v < kPanelVectors; ++v) {
        const Vector limit = hn::LoadU(kTag, limits_ + v * kVectorLanes);
        WARPIX_UNROLL
        for (int r = 0; r < kReferencesAtOnce; ++r) {
          if (HWY_UNLIKELY(!hn::AllFalse(kTag, hn::Lt(costs[r][v], limit)))) offer(costs[r][v], v, first + r);
        }
      }
    }
  }

 private:
  using Vector = hn::Vec<hn::ScalableTag<Lane>>;
  static constexpr bool kByProducts = std::is_same_v<Measure, ProductMeasure>;
  static constexpr Lane kNoLimit = std::numeric_limits<Lane>::max();

  static HWY_INLINE Lane wordOf(const uint8_t* row, size_t word) {
    Lane value;
    std::memcpy(&value, row + word * sizeof value, sizeof value);
    return value;
  }

  HWY_INLINE Vector queryWords(size_t word, int vector) const {
    return hn::Load(kTag, panel_.data<Lane>() + word * kQueries + vector * kVectorLanes);
  }

  HWY_INLINE void measure(const uint8_t* const (&rows)[kReferencesAtOnce],
                          Vector (&sums)[kReferencesAtOnce][kPanelVectors]) const {
    const size_t words = kByProducts ? rowWords_ - 1 : rowWords_;
    for (auto& ofReference : sums) {
      for (Vector& sum : ofReference) sum = hn::Zero(kTag);
    }
    for (size_t word = 0; word < words; ++word) {
      WARPIX_UNROLL
      for (int r = 0; r < kReferencesAtOnce; ++r) {
        const Vector reference = hn::Set(kTag, wordOf(rows[r], word));
        for (int v = 0; v < kPanelVectors; ++v) {
          sums[r][v] = Measure::add(sums[r][v], queryWords(word, v), reference);
        }
      }
    }
    if constexpr (kByProducts) {
      WARPIX_UNROLL
      for (int r = 0; r < kReferencesAtOnce; ++r) {
        for (int v = 0; v < kPanelVectors; ++v) {
          sums[r][v] = (queryWords(words, v) - sums[r][v]) + (wordOf(rows[r], words) - sums[r][v]);
        }
      }
    }
  }

  /// References come in index order, so one whose cost equals the query's limit loses the tie.
  HWY_NOINLINE void offer(Vector costs, int vector, int reference) {
    if (reference >= kernel_.references.count) return;
    Lane values[kVectorLanes];
    hn::StoreU(costs, kTag, values);
    for (int i = 0; i < kVectorLanes; ++i) {
      const int lane = vector * kVectorLanes + i;
      if (values[i] >= limits_[lane]) continue;
      Neighbour* heap = kernel_.heap(first_ + lane);
      offerNeighbour(heap, kernel_.k, {double(values[i]), reference});
      if (heap->index != noNeighbour().index) limits_[lane] = Lane(heap->cost);
    }
  }

  const NearestKernel& kernel_;
  int first_;
  size_t rowWords_;
  /// The queries, word by word.
  Buffer panel_;
  /// The cost that a reference must stay under in order to enter each query's heap.
  Lane limits_[kQueries];
};

template <class Measure>
void searchWith(const NearestKernel& kernel, ThreadPool& threads) {
  constexpr int kQueries = PanelSearch<Measure>::kQueries;
  threads.forEach(divideRoundingUp(kernel.queries.count, kQueries),
                  [&](size_t panel) HWY_ATTR { PanelSearch<Measure>(kernel, int(panel) * kQueries).run(); });
}

/// `view` becomes a view of the result: its rows, or the listed ones, through widenRow().
Buffer widenedRows(DescriptorView& view, const int32_t* rows, ThreadPool& threads) {
  const size_t stride = 2 * view.stride + sizeof(int32_t);
  Buffer wide(view.count * stride);
  threads.forRowBands({int(view.stride), view.count}, [&](int begin, int end) HWY_ATTR {
    for (int i = begin; i < end; ++i) {
      widenRow(view.row(rows == nullptr ? i : rows[i]), view.stride, wide.data() + i * stride);
    }
  });
  view = {wide.data(), view.count, stride};
  return wide;
}

void searchByProducts(NearestKernel kernel, ThreadPool& threads) {
  const Buffer queries = widenedRows(kernel.queries, std::exchange(kernel.queryRows, nullptr), threads);
  const Buffer references = widenedRows(kernel.references, nullptr, threads);
  searchWith<ProductMeasure>(kernel, threads);
}

}  // namespace

void searchNearest(const NearestKernel& kernel, ThreadPool& threads) {
  using enum MatchCost;
  if (kernel.queries.type == SampleType::F32) {
    if (kernel.cost == SquaredDifferences)
      return searchWith<FloatMeasure<SquaredDifferences>>(kernel, threads);
    return searchWith<FloatMeasure<AbsoluteDifferences>>(kernel, threads);
  }
  if (kernel.cost == DifferingBits) return searchWith<ByteMeasure<DifferingBits>>(kernel, threads);
  if (kernel.cost == AbsoluteDifferences)
    return searchWith<ByteMeasure<AbsoluteDifferences>>(kernel, threads);
  if (kernel.queries.stride <= ProductMeasure::kLongestRow) return searchByProducts(kernel, threads);
  searchWith<ByteMeasure<SquaredDifferences>>(kernel, threads);
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(searchNearest);

void launch(const NearestKernel& kernel, ThreadPool& threads) {
  HWY_DYNAMIC_DISPATCH(searchNearest)(kernel, threads);
}

}  // namespace warpix
#endif
