#include "vision/estimation/hypothesis_rounds.hpp"

#include <algorithm>
#include <functional>

namespace warpix {

HypothesisRounds::HypothesisRounds(Stream& stream, const PairArrays& pairs)
    : stream_(stream),
      pairs_(pairs),
      devicePairs_(stream.upload(std::span(pairs.values, size_t(PairArrays::kArrays) * pairs.padded()))) {}

std::vector<RatedHypothesis> HypothesisRounds::best(const HypothesisKernel& round, size_t count,
                                                    uint64_t end) {
  if (!covers(round)) {
    // Chosen values, which bound the work that is wasted if the search ends early.
    constexpr uint64_t kMostAhead = 1 << 17, kMostErrorsAhead = uint64_t(1) << 30;
    const uint64_t ahead = std::min({end - round.first, kMostAhead, kMostErrorsAhead / pairs_.count});
    HypothesisKernel kernel = round;
    if (stream_.onGpu() && round.first != 0) kernel.count = std::max(round.count, int(ahead));
    score(kernel);
  }
  std::vector<RatedHypothesis> heap;
  for (const auto [index, value] : rated_) {
    const uint64_t inRound = scored_.first + index - round.first;
    if (inRound < uint64_t(round.count) && value >= round.leastScore)
      heap.push_back({uint32_t(inRound), value});
  }
  const auto isWorse = [](const RatedHypothesis& a, const RatedHypothesis& b) {
    return a.score != b.score ? a.score < b.score : a.index > b.index;
  };
  const bool sameLimits = std::ranges::equal(round.bailOutScore, scored_.bailOutScore);
  std::vector<RatedHypothesis> chosen;
  for (std::ranges::make_heap(heap, isWorse); !heap.empty() && chosen.size() < count; heap.pop_back()) {
    std::ranges::pop_heap(heap, isWorse);
    if (sameLimits || passesOnHost(round, heap.back().index)) chosen.push_back(heap.back());
  }
  return chosen;
}

bool HypothesisRounds::covers(const HypothesisKernel& round) const {
  return round.first + round.count <= scored_.first + scored_.count &&
         round.leastScore >= scored_.leastScore &&
         std::ranges::equal(round.bailOutScore, scored_.bailOutScore, std::greater_equal());
}

void HypothesisRounds::score(const HypothesisKernel& kernel) {
  // The count takes the first place of the list, so that one download brings it and usually all the rest.
  constexpr size_t kUsualPlaces = 2048;
  const Buffer memory = stream_.array<RatedHypothesis>(kernel.count + 1);
  auto* list = memory.data<RatedHypothesis>();
  scored_ = kernel;
  scored_.pairs = {devicePairs_.data<float>(), pairs_.count};
  scored_.rated = list + 1;
  scored_.ratedCount = &list->index;
  stream_.zero(list, sizeof *list);
  stream_.run(scored_);
  rated_ = stream_.download(list, std::min<size_t>(kernel.count + 1, kUsualPlaces));
  const size_t places = rated_.front().index + 1;
  if (places > rated_.size()) rated_ = stream_.download(list, places);
  rated_.resize(places);
  rated_.erase(rated_.begin());
}

bool HypothesisRounds::passesOnHost(HypothesisKernel round, uint32_t index) const {
  RatedHypothesis rated{};
  uint32_t ratedCount = 0;
  round.pairs = pairs_;
  round.first += index;
  round.count = 1;
  round.rated = &rated;
  round.ratedCount = &ratedCount;
  Stream(stream_.threads()).run(round);
  return ratedCount != 0;
}

}  // namespace warpix
