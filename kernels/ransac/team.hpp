// Iterative fits are written once, for a team: one thread here, and a CUDA block in team.cuh. All of a team's
// threads run the fit with the same values, and share only the loops that go through the team. Sums keep the
// order of their terms, so every team gives the same bits.
#pragma once

#include "kernels/ransac/normal_equations.hpp"

namespace warpix {

class OneThread {
 public:
  NormalSystem& system() { return system_; }

  /// Memory that the team shares is written only in here.
  template <class Body>
  static void forEach(int count, const Body& body) {
    for (int i = 0; i < count; ++i) body(i);
  }

  /// Adds `termsOf(i)` to `totals`.
  template <size_t kCount, class TermsOf>
  static std::array<double, kCount> sum(int count, std::array<double, kCount> totals,
                                        const TermsOf& termsOf) {
    for (int i = 0; i < count; ++i) {
      const std::array<double, kCount> terms = termsOf(i);
      for (size_t k = 0; k < kCount; ++k) totals[k] += terms[k];
    }
    return totals;
  }

  /// `termsOf(i)` gives PointTerms.
  template <class TermsOf>
  static NormalSums normalSums(int count, const TermsOf& termsOf) {
    NormalSums sums = {};
    for (int i = 0; i < count; ++i) addPoint(sums, termsOf(i));
    return sums;
  }

 private:
  NormalSystem system_;
};

}  // namespace warpix
