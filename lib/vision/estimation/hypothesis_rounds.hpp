// Scoring RANSAC's rounds of hypotheses with few waits for the device.
#pragma once

#include <vector>

#include "device/stream.hpp"
#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

/// After the first round, a GPU scores those to come as well. The limits that they will have are not known
/// yet, but they only rise, so the host applies them to the few hypotheses that it is asked for.
class HypothesisRounds {
 public:
  /// `pairs` is on the host, and outlives this.
  HypothesisRounds(Stream& stream, const PairArrays& pairs);

  /// The `count` best of a round, whose kernel lacks its memory. The lower index wins a tie. Rounds come in
  /// order, and may be expected to go on until hypothesis `end`.
  std::vector<RatedHypothesis> best(const HypothesisKernel& round, size_t count, uint64_t end);

 private:
  bool covers(const HypothesisKernel& round) const;
  void score(const HypothesisKernel& kernel);
  bool passesOnHost(HypothesisKernel round, uint32_t index) const;

  Stream& stream_;
  PairArrays pairs_;
  Buffer devicePairs_;
  /// The last launch, and what it listed.
  HypothesisKernel scored_;
  std::vector<RatedHypothesis> rated_;
};

}  // namespace warpix
