// Descriptors become strings of bits. Sorted under a few shuffles of those bits, similar ones are likely to
// come side by side (Charikar 2002).
#include "vision/stitching/candidates.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>

#include "kernels/common/hash.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
constexpr int kMostForAllPairs = 6;
constexpr int kShuffles = 12;
/// How many of its successors in a sorted list each feature is compared with.
constexpr size_t kSuccessors = 6;
/// Of the 128 bits.
constexpr int kMostDifferingBits = 24;
constexpr int kLeastVotes = 2;

struct Sketch {
  uint64_t bits[2];
  int view;
  int keypoint;

  int distanceTo(const Sketch& other) const {
    return std::popcount(bits[0] ^ other.bits[0]) + std::popcount(bits[1] ^ other.bits[1]);
  }
};

/// Each bit says whether one value of a descriptor exceeds another of the same direction in another cell,
/// which is as often so as not.
void sketchView(const View& view, int index, Sketch* sketches) {
  for (int k = 0; k < int(view.keypoints.size()); ++k) {
    const uint8_t* values = view.descriptors.row(k);
    Sketch sketch{{}, index, k};
    for (int i = 0; i < 128; ++i) {
      const int partner = (i ^ 120) / 8 * 8 + (i < 64 ? i % 8 : (i + 4) % 8);
      sketch.bits[i / 64] |= uint64_t(values[i] > values[partner]) << i % 64;
    }
    sketches[k] = sketch;
  }
}

/// For each sketch, the nearest that is found in another view: its distance above its index, so the least
/// wins.
std::vector<uint64_t> nearestSketches(Workers& workers, Views views, const std::vector<Sketch>& sketches) {
  std::vector<uint64_t> nearest(sketches.size(), UINT64_MAX);
  const auto placeOf = [&](const Sketch& sketch) {
    const Keypoint& keypoint = views[sketch.view]->keypoints[sketch.keypoint];
    return Point{keypoint.x, keypoint.y};
  };
  std::mutex mutex;
  workers.forEach(kShuffles, sketches.size() * sizeof(uint64_t), [&](Stream&, size_t shuffle) {
    std::array<int, 128> order;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int bit) { return hashOf(shuffle, bit); });
    std::vector<uint64_t> sorted(sketches.size());
    for (size_t i = 0; i < sorted.size(); ++i) {
      for (int k = 0; k < 32; ++k)
        sorted[i] = sorted[i] << 1 | (sketches[i].bits[order[k] / 64] >> order[k] % 64 & 1);
      sorted[i] = sorted[i] << 32 | i;
    }
    std::ranges::sort(sorted);
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < sorted.size(); ++i) {
      for (size_t j = i + 1; j < std::min(sorted.size(), i + 1 + kSuccessors); ++j) {
        const auto a = uint32_t(sorted[i]), b = uint32_t(sorted[j]);
        const uint64_t distance = sketches[a].distanceTo(sketches[b]);
        if (distance > kMostDifferingBits || sketches[a].view == sketches[b].view ||
            standsStill(placeOf(sketches[a]), placeOf(sketches[b]), views[sketches[a].view]->featureStep))
          continue;
        nearest[a] = std::min(nearest[a], distance << 32 | b);
        nearest[b] = std::min(nearest[b], distance << 32 | a);
      }
    }
  });
  return nearest;
}

}  // namespace

std::vector<Candidate> rankPairs(Workers& workers, Views views) {
  std::vector<Candidate> candidates;
  if (views.size() <= kMostForAllPairs) {
    for (int second = 0; second < int(views.size()); ++second) {
      for (int first = 0; first < second; ++first) candidates.push_back({first, second});
    }
    return candidates;
  }
  std::vector<size_t> starts = {0};
  for (const View* view : views) starts.push_back(starts.back() + view->keypoints.size());
  std::vector<Sketch> sketches(starts.back());
  workers.forEach(views.size(), 0,
                  [&](Stream&, size_t i) { sketchView(*views[i], int(i), sketches.data() + starts[i]); });

  // Right matches of one pair agree on the turn and the zoom, so only the largest such class counts.
  const std::vector<uint64_t> nearest = nearestSketches(workers, views, sketches);
  std::vector<std::array<int, 3>> votes;
  for (size_t i = 0; i < sketches.size(); ++i) {
    if (nearest[i] == UINT64_MAX) continue;
    const auto [a, b] = std::minmax({sketches[i], sketches[uint32_t(nearest[i])]},
                                    [](const Sketch& x, const Sketch& y) { return x.view < y.view; });
    const Keypoint &from = views[a.view]->keypoints[a.keypoint], &to = views[b.view]->keypoints[b.keypoint];
    const int turn = int((to.angle - from.angle + 375) / 30) % 12;
    votes.push_back({a.view, b.view, turn + 12 * std::ilogb(std::sqrt(2.0F) * to.size / from.size)});
  }
  std::ranges::sort(votes);
  for (auto run = votes.begin(); run != votes.end();) {
    const auto [first, second, motion] = *run;
    const auto end = std::upper_bound(run, votes.end(), *run);
    const int count = int(end - std::exchange(run, end));
    if (count < kLeastVotes) continue;
    if (candidates.empty() || candidates.back().first != first || candidates.back().second != second)
      candidates.push_back({first, second});
    candidates.back().votes = std::max(candidates.back().votes, count);
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::votes);
  return candidates;
}

}  // namespace warpix::stitching
