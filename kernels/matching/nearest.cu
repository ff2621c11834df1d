// Any search that the tensor cores cannot do: a thread takes one query through one part of the references.
#include "kernels/matching/nearest_tensor.cuh"

namespace warpix {
namespace {

constexpr int kThreads = 128;
constexpr int kReferencesAtOnce = 16;

// A measure reads rows in `Piece`s of 16 bytes, and `add` takes one piece of each side into a `Sum`.

template <MatchCost kCost>
struct FloatMeasure {
  using Piece = float4;
  using Sum = float;
  static __device__ float add(float sum, float4 query, float4 reference) {
    sum = withDifferenceAdded<kCost>(sum, query.x, reference.x);
    sum = withDifferenceAdded<kCost>(sum, query.y, reference.y);
    sum = withDifferenceAdded<kCost>(sum, query.z, reference.z);
    return withDifferenceAdded<kCost>(sum, query.w, reference.w);
  }
};

template <MatchCost kCost>
struct ByteMeasure {
  using Piece = uint4;
  using Sum = uint64_t;
  static __device__ uint32_t ofWords(uint32_t a, uint32_t b) {
    if constexpr (kCost == MatchCost::DifferingBits) {
      return __popc(a ^ b);
    } else if constexpr (kCost == MatchCost::AbsoluteDifferences) {
      return __vsadu4(a, b);
    } else {
      return __dp4a(__vabsdiffu4(a, b), __vabsdiffu4(a, b), 0U);
    }
  }
  static __device__ uint64_t add(uint64_t sum, uint4 a, uint4 b) {
    return sum + (ofWords(a.x, b.x) + ofWords(a.y, b.y) + ofWords(a.z, b.z) + ofWords(a.w, b.w));
  }
};

/// A warp reads each reference at one address, so the cache serves as well as shared memory would.
template <class Measure>
__global__ void __launch_bounds__(kThreads) nearestDirectly(const __grid_constant__ NearestKernel kernel) {
  using Piece = typename Measure::Piece;
  using Sum = typename Measure::Sum;
  const int index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= kernel.queries.count) return;
  const Piece* query = kernel.query<Piece>(index);
  Neighbour* heap = kernel.heap(index, blockIdx.y);
  for (int i = 0; i < kernel.k; ++i) heap[i] = noNeighbour();

  const int2 range = referencesOfPart(kernel, kReferencesAtOnce);
  for (int first = range.x; first < range.y; first += kReferencesAtOnce) {
    Sum sums[kReferencesAtOnce] = {};
#pragma unroll 1
    for (size_t piece = 0; piece < kernel.queries.stride / sizeof(Piece); ++piece) {
      const Piece own = __ldg(query + piece);
#pragma unroll
      for (int r = 0; r < kReferencesAtOnce; ++r) {
        const Piece* reference = kernel.references.row<Piece>(minOf(first + r, range.y - 1));
        sums[r] = Measure::add(sums[r], own, __ldg(reference + piece));
      }
    }
    const double limit = heap[0].cost;
#pragma unroll
    for (int r = 0; r < kReferencesAtOnce; ++r) {
      if (double(sums[r]) < limit && first + r < range.y) {
        offerNeighbour(heap, kernel.k, {double(sums[r]), first + r});
      }
    }
  }
}

__global__ void mergeParts(const __grid_constant__ NearestKernel kernel) {
  const int index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= kernel.queries.count) return;
  for (int part = 1; part < kernel.parts; ++part) {
    const Neighbour* found = kernel.heap(index, part);
    for (int i = 0; i < kernel.k; ++i) offerNeighbour(kernel.heap(index), kernel.k, Neighbour(found[i]));
  }
}

auto directSearchFor(const NearestKernel& kernel) {
  constexpr MatchCost kSquared = MatchCost::SquaredDifferences;
  constexpr MatchCost kAbsolute = MatchCost::AbsoluteDifferences;
  if (kernel.queries.type == SampleType::F32) {
    return kernel.cost == kSquared ? nearestDirectly<FloatMeasure<kSquared>>
                                   : nearestDirectly<FloatMeasure<kAbsolute>>;
  }
  if (kernel.cost == kSquared) return nearestDirectly<ByteMeasure<kSquared>>;
  if (kernel.cost == kAbsolute) return nearestDirectly<ByteMeasure<kAbsolute>>;
  return nearestDirectly<ByteMeasure<MatchCost::DifferingBits>>;
}

}  // namespace

void launch(const NearestKernel& kernel, CudaStream stream) {
  const int blocks = divideRoundingUp(kernel.queries.count, kThreads);
  if (!launchOnTensorCores(kernel, stream)) {
    directSearchFor(kernel)<<<dim3(blocks, kernel.parts), kThreads, 0, stream>>>(kernel);
  }
  if (kernel.parts > 1) mergeParts<<<blocks, kThreads, 0, stream>>>(kernel);
}

void launch(Batch<NearestKernel> batch, CudaStream stream) {
  if (launchOnTensorCores(batch, stream)) return;
  for (const NearestKernel& kernel : batch.kernels) launch(kernel, stream);
}

}  // namespace warpix
