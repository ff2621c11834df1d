// The kernel of brute-force matching: each descriptor's k nearest neighbours.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// Rows of u8 or f32 values, each padded with zeros to `stride` bytes, a multiple of kRowAlignment.
struct DescriptorView {
  const uint8_t* data = nullptr;
  int count = 0;
  size_t stride = 0;
  SampleType type = SampleType::U8;

  template <class T = uint8_t>
  WARPIX_HD const T* row(int index) const {
    return reinterpret_cast<const T*>(data + size_t(index) * stride);
  }
};

/// What is summed over two rows. Sums of u8 are exact; those of f32 are single precision, in index order.
enum class MatchCost : uint8_t { SquaredDifferences, AbsoluteDifferences, DifferingBits };

struct Neighbour {
  double cost;
  int32_t index;
};

/// Farther than any real neighbour.
WARPIX_HD constexpr Neighbour noNeighbour() { return {1e300, INT32_MAX}; }

WARPIX_HD constexpr bool isNearer(const Neighbour& a, const Neighbour& b) {
  return a.cost < b.cost || (a.cost == b.cost && a.index < b.index);
}

/// Keeps `candidate` if it is among the `k` nearest so far. They form a heap with the farthest first, which
/// starts as `k` times noNeighbour().
WARPIX_HD void offerNeighbour(Neighbour* heap, int k, const Neighbour& candidate) {
  if (!isNearer(candidate, heap[0])) return;
  int hole = 0;
  for (int child = 1; child < k; child = 2 * hole + 1) {
    if (child + 1 < k && isNearer(heap[child], heap[child + 1])) ++child;
    if (!isNearer(candidate, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = candidate;
}

/// Both sides have one type and stride, and at least one row. No cost overflows.
struct NearestKernel {
  static constexpr const char* kName = "nearest";

  DescriptorView queries;
  /// Null, or `queries.count` indices of the rows to search for.
  const int32_t* queryRows = nullptr;
  DescriptorView references;
  MatchCost cost = MatchCost::SquaredDifferences;
  /// From 1 to `references.count`.
  int k = 1;
  /// The search may be split into this many ranges of references. That changes no result.
  int parts = 1;
  /// Room for `parts * queries.count * k`. The result is at its start: `k` per query, in any order.
  Neighbour* neighbours = nullptr;

  template <class T = uint8_t>
  WARPIX_HD const T* query(int index) const {
    return queries.row<T>(queryRows == nullptr ? index : queryRows[index]);
  }
  WARPIX_HD Neighbour* heap(int index, int part = 0) const {
    return neighbours + (size_t(part) * queries.count + index) * k;
  }
};

void launch(const NearestKernel& kernel, ThreadPool& threads);
void launch(const NearestKernel& kernel, CudaStream stream);
/// Each search has one part.
void launch(Batch<NearestKernel> batch, CudaStream stream);

WARPIX_HD float absoluteOf(float value) { return std::fabs(value); }

#include "kernels/matching/nearest_formulas.inl"

}  // namespace warpix
