// A CUDA block as the team of team.hpp. Each sum has one thread, which adds its terms in order while other
// warps make the next ones.
#pragma once

#include "kernels/ransac/normal_equations.hpp"

namespace warpix {

class BlockTeam {
 public:
  static constexpr int kAdders = 64;
  static constexpr int kMakers = 256;
  static constexpr int kThreads = kAdders + kMakers;

  /// For shared memory.
  struct Memory {
    NormalSystem system;
    /// The odd length puts the rows in different banks.
    double terms[NormalSums::kFactors + NormalSums::kMonomials][kMakers + 1];
    NormalSums totals;
  };

  __device__ explicit BlockTeam(Memory& memory) : memory_(memory) {}

  __device__ NormalSystem& system() const { return memory_.system; }

  template <class Body>
  __device__ static void forEach(int count, const Body& body) {
    __syncthreads();
    for (int i = int(threadIdx.x); i < count; i += kThreads) body(i);
    __syncthreads();
  }

  template <size_t kCount, class TermsOf>
  __device__ std::array<double, kCount> sum(int count, std::array<double, kCount> totals,
                                            const TermsOf& termsOf) const {
    double start = 0;
#pragma unroll
    for (int k = 0; k < kCount; ++k) start = threadIdx.x == k ? totals[k] : start;
    const double* own = memory_.terms[minOf<size_t>(threadIdx.x, kCount - 1)];
    addInOrder(count, kCount, start, termsOf, [&](int i) { return own[i]; });
#pragma unroll
    for (int k = 0; k < kCount; ++k) totals[k] = memory_.totals.values[k];
    return totals;
  }

  /// Valid until the next sum.
  template <class TermsOf>
  __device__ const NormalSums& normalSums(int count, const TermsOf& termsOf) const {
    const auto make = [&](int i) {
      const PointTerms<double> terms = termsOf(i);
      const auto monomials = monomialsOf(terms.u, terms.v);
      std::array<double, NormalSums::kFactors + NormalSums::kMonomials> all;
#pragma unroll
      for (int k = 0; k < NormalSums::kFactors; ++k) all[k] = terms.factors[k];
#pragma unroll
      for (int k = 0; k < NormalSums::kMonomials; ++k) all[NormalSums::kFactors + k] = monomials[k];
      return all;
    };
    const int own = minOf(int(threadIdx.x), NormalSums::kScore);
    const double* factors = memory_.terms[NormalSums::factorOf(own)];
    const double* monomials = memory_.terms[NormalSums::kFactors + NormalSums::monomialOf(own)];
    addInOrder(count, NormalSums::kCount, 0, make, [&](int i) { return factors[i] * monomials[i]; });
    return memory_.totals;
  }

 protected:
  Memory& memory_;

 private:
  /// `make(i)` gives a column of `terms` for item i, and `termAt(column)` reads the calling adder's term.
  template <class Make, class TermAt>
  __device__ __forceinline__ void addInOrder(int count, int sums, double total, const Make& make,
                                             const TermAt& termAt) const {
    const int maker = int(threadIdx.x) - kAdders;
    __syncthreads();
    for (int first = -kMakers; first < count; first += kMakers) {
      const int item = first + kMakers + maker;
      const bool makes = maker >= 0 && item < count;
      decltype(make(0)) column = {};
      if (makes) {
        column = make(item);
      } else if (first >= 0 && int(threadIdx.x) < sums) {
        // The last columns may be zeros, which change no sum.
        const int size = roundUpTo(minOf(count - first, int(kMakers)), 32);
#pragma unroll 1
        for (int start = 0; start < size; start += 32) {
#pragma unroll
          for (int i = 0; i < 32; ++i) total += termAt(start + i);
        }
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < column.size(); ++k) {
        if (maker >= 0) memory_.terms[k][maker] = column[k];
      }
      __syncthreads();
    }
    forEach(sums, [&](int k) { memory_.totals.values[k] = total; });
  }
};

}  // namespace warpix
