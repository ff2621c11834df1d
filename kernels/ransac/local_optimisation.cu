// A block takes a search.
#include "kernels/common/prefix_sum.cuh"
#include "kernels/ransac/local_optimisation.hpp"
#include "kernels/ransac/team.cuh"

namespace warpix {
namespace {

class PairTeam : public BlockTeam {
 public:
  using BlockTeam::BlockTeam;

  struct Gathered {
    PairColumns pairs;
    NearPairs near;
  };

  template <class ValueOf>
  __device__ static uint64_t greatest(int count, const ValueOf& valueOf) {
    __shared__ unsigned long long result;
    forEach(1, [&](int) { result = 0; });
    uint64_t own = 0;
    for (int i = int(threadIdx.x); i < count; i += kThreads) own = maxOf<uint64_t>(own, valueOf(i));
    for (int distance = 16; distance > 0; distance /= 2)
      own = maxOf(own, __shfl_xor_sync(~0U, own, distance));
    if (threadIdx.x % 32 == 0) atomicMax(&result, own);
    __syncthreads();
    return result;
  }

  /// Each thread counts the values that precede its own. Their bits order as they do, since none is negative.
  template <class ValueOf>
  __device__ double medianUnder(double limit, int count, const ValueOf& valueOf) const {
    static_assert(NearPairs::kSampled <= kMakers);
    auto* values = reinterpret_cast<uint64_t*>(memory_.terms[0]);
    forEach(count, [&](int i) {
      const double value = valueOf(i);
      values[i] = value < limit ? bitCast<uint64_t>(value) : UINT64_MAX;
    });
    const int under = __syncthreads_count(int(threadIdx.x) < count && values[threadIdx.x] != UINT64_MAX);
    return bitCast<double>(greatest(under == 0 ? 0 : count, [&](int own) {
      int rank = 0;
      for (int i = 0; i < count; ++i) rank += values[i] < values[own];
      return rank <= under / 2 ? values[own] : 0;
    }));
  }

  /// A thread tests a run of pairs.
  __device__ std::pair<int, GainSums> findNear(const PairColumns& pairs, const ErrorLimits& limits,
                                               uint32_t* indices) const {
    constexpr int kRun = 4;
    int count = 0;
    for (int start = 0; start < pairs.count; start += kRun * kThreads) {
      const int first = start + kRun * int(threadIdx.x);
      unsigned near = 0;
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const bool isNear = gainIfNear(pairAt(pairs, minOf(first + i, pairs.count - 1)), limits, 0.0) >= 0;
        near |= unsigned(isNear && first + i < pairs.count) << i;
      }
      __syncthreads();
      const BlockSums listed = sumsInBlock<kThreads>(__popc(near));
      for (int place = count + int(listed.before); near != 0; near &= near - 1)
        indices[place++] = first + __ffs(int(near)) - 1;
      count += int(listed.total);
    }
    return {count, sum(count, GainSums(), [&](int i) {
              const WeightedPair<double> pair = pairAt(pairs, indices[i]);
              return gainTerms(gainIfNear(pair, limits, 0.0), pair.weight);
            })};
  }

  __device__ static Gathered gather(const PairColumns& pairs, const NearPairs& near) { return {pairs, near}; }

  __device__ const NormalSums& reweightedSums(const Gathered& gathered, const ErrorLimits& limits,
                                              const Normalisation& frame) const {
    return normalSums(gathered.near.count, [&](int i) {
      return reweightedTerms(pairAt(gathered.pairs, gathered.near[i]), limits, frame, 0.0);
    });
  }
};

__global__ void __launch_bounds__(BlockTeam::kThreads, 1) optimiseLocally(LocalOptimisationKernel kernel) {
  __shared__ BlockTeam::Memory memory;
  PairTeam team(memory);
  LocalOptimiser(team, kernel.searches[blockIdx.x]).finishRound();
}

}  // namespace

void launch(const LocalOptimisationKernel& kernel, CudaStream stream) {
  optimiseLocally<<<kernel.count, BlockTeam::kThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
