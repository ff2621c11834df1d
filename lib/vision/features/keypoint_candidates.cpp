#include "vision/features/keypoint_candidates.hpp"

#include <algorithm>
#include <tuple>

namespace warpix {

std::vector<Spot> gatherSpots(Stream& stream, size_t expected, const ImageView& region,
                              const std::function<void(const SpotList&)>& detect) {
  using Count = unsigned long long;
  const Buffer counter = stream.array<Count>(1);
  for (size_t capacity = expected;;) {
    const Buffer spots = stream.array<Spot>(capacity);
    stream.zero(counter.data(), counter.size());
    detect({spots.data<Spot>(), counter.data<Count>(), capacity, region});
    const Count count = stream.download(counter.data<Count>(), 1)[0];
    if (count <= capacity) return stream.download(spots.data<Spot>(), count);
    capacity = count;
  }
}

bool isStronger(const Spot& a, const Spot& b) {
  if (a.score != b.score) return a.score > b.score;
  return std::tie(a.y, a.x, a.size, a.level) < std::tie(b.y, b.x, b.size, b.level);
}

std::vector<Spot> strongestSpots(std::span<Spot> spots, size_t count) {
  const auto stronger = [](const Spot& a, const Spot& b) { return isStronger(a, b); };
  std::vector<Spot> chosen;
  while (chosen.size() < count && !spots.empty()) {
    // Some to spare, so that a few duplicates do not cost a second round.
    const size_t missing = std::min(count - chosen.size(), spots.size());
    const size_t taken = std::min(missing + missing / 16, spots.size());
    std::nth_element(spots.begin(), spots.begin() + taken, spots.end(), stronger);
    std::sort(spots.begin(), spots.begin() + taken, stronger);
    for (const Spot& spot : spots.first(taken)) {
      if (chosen.size() < count && (chosen.empty() || spot != chosen.back())) chosen.push_back(spot);
    }
    spots = spots.subspan(taken);
  }
  return chosen;
}

}  // namespace warpix
