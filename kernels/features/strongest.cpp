#include "kernels/features/strongest.hpp"

#include <algorithm>

namespace warpix {

std::vector<KeypointCandidate> strongestCandidates(std::span<KeypointCandidate> candidates, size_t count) {
  const auto stronger = [](const KeypointCandidate& a, const KeypointCandidate& b) {
    return isStronger(a, b);
  };
  std::vector<KeypointCandidate> chosen;
  while (chosen.size() < count && !candidates.empty()) {
    // Some to spare, so that a few duplicates do not cost a second round.
    const size_t missing = std::min(count - chosen.size(), candidates.size());
    const size_t taken = std::min(missing + missing / 16, candidates.size());
    std::nth_element(candidates.begin(), candidates.begin() + taken, candidates.end(), stronger);
    std::sort(candidates.begin(), candidates.begin() + taken, stronger);
    for (const KeypointCandidate& candidate : candidates.first(taken)) {
      if (chosen.size() < count && (chosen.empty() || candidate != chosen.back()))
        chosen.push_back(candidate);
    }
    candidates = candidates.subspan(taken);
  }
  return chosen;
}

void launch(const StrongestCandidatesKernel& kernel, ThreadPool& /*threads*/) {
  const std::vector<KeypointCandidate> chosen =
      strongestCandidates({kernel.list.candidates, kernel.stored()}, kernel.count);
  std::ranges::copy(chosen, kernel.sorted);
  kernel.tally->chosen = uint32_t(chosen.size());
  kernel.tally->omits = chosen.size() == kernel.count;
}

}  // namespace warpix
