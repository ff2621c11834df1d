#include "vision/features/keypoint_candidates.hpp"

#include <algorithm>
#include <tuple>

namespace warpix {

std::vector<KeypointCandidate> collectCandidates(Stream& stream, size_t expected, const ImageView& region,
                                                 const std::function<void(const CandidateList&)>& detect) {
  using Count = unsigned long long;
  const Buffer counter = stream.array<Count>(1);
  for (size_t capacity = expected;;) {
    const Buffer candidates = stream.array<KeypointCandidate>(capacity);
    stream.zero(counter.data(), counter.size());
    detect({candidates.data<KeypointCandidate>(), counter.data<Count>(), capacity, region});
    const Count count = stream.download(counter.data<Count>(), 1)[0];
    if (count <= capacity) return stream.download(candidates.data<KeypointCandidate>(), count);
    capacity = count;
  }
}

std::vector<KeypointCandidate> strongestCandidates(std::span<KeypointCandidate> candidates, size_t count) {
  const auto stronger = [](const KeypointCandidate& a, const KeypointCandidate& b) {
    if (a.score != b.score) return a.score > b.score;
    return std::tie(a.y, a.x, a.size, a.level) < std::tie(b.y, b.x, b.size, b.level);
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

}  // namespace warpix
