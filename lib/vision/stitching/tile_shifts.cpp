#include "vision/stitching/tile_shifts.hpp"

#include <algorithm>

#include "vision/registration/correlation.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
/// In standard deviations of the scores.
constexpr float kLeastPeak = 5.5F;
constexpr float kLeastUsualPeak = 4;
/// A peak is so many times any score beyond its radius.
constexpr float kPeakLead = 1.15F;
constexpr int kPeakRadius = 3;
constexpr int kUsualRadius = 2;

/// The correlation at each shift. Over the root of the overlap's area, chance is alike at all of them.
class ShiftScores {
 public:
  ShiftScores(const Plane& moved, const Plane& fixed) : reach_{moved.width() - 1, moved.height() - 1} {
    const Plane sums = correlate(moved, fixed, {2 * moved.width(), 2 * moved.height()}, Correlation::Plain);
    scores_ = Plane::of({2 * reach_.width + 1, 2 * reach_.height + 1}, [&](int x, int y) {
      const int dx = x - reach_.width, dy = y - reach_.height;
      // The edges hold no detail, and what stands still is on the sensor.
      const int columns = reach_.width - 1 - std::abs(dx), rows = reach_.height - 1 - std::abs(dy);
      if (std::min(columns, rows) < 3 || std::max(std::abs(dx), std::abs(dy)) <= kPeakRadius) return 0.0F;
      return sums[dy & (sums.height() - 1)][dx & (sums.width() - 1)] / std::sqrt(float(columns * rows));
    });
    deviation_ = float(std::sqrt((scores_ * scores_).mean()));
  }

  /// Among the shifts that `forEach` hands to its argument, if one stands out.
  template <class ForEach>
  std::optional<std::pair<int, int>> peak(float least, const ForEach& forEach) const {
    std::optional<std::pair<int, int>> best;
    float highest = least * deviation_;
    forEach([&](int x, int y) {
      if (at(x, y) > highest) std::tie(highest, best) = std::pair(at(x, y), std::pair(x, y));
    });
    if (!best) return best;
    const int bestX = best->first, bestY = best->second;
    forEach([&](int x, int y) {
      if (kPeakLead * at(x, y) > highest && std::max(std::abs(x - bestX), std::abs(y - bestY)) > kPeakRadius)
        best.reset();
    });
    return best;
  }

  /// The largest shift.
  Size reach() const { return reach_; }

 private:
  float at(int x, int y) const { return scores_[y + reach_.height][x + reach_.width]; }

  Size reach_;
  Plane scores_;
  float deviation_;
};

}  // namespace

UsualShifts::UsualShifts(Views views, std::span<const Link> links) {
  for (const Link& link : links) {
    if (views[link.first]->size() != views[link.second]->size()) continue;
    const Tie& tie = link.ties[0];
    const double step = views[link.first]->detailStep;
    const int x = int(std::lround((tie.to.x - tie.from.x) / step)),
              y = int(std::lround((tie.to.y - tie.from.y) / step));
    for (int dy = -kUsualRadius; dy <= kUsualRadius; ++dy) {
      for (int dx = -kUsualRadius; dx <= kUsualRadius; ++dx)
        shifts.insert({{x + dx, y + dy}, {dx - x, dy - y}});
    }
  }
}

std::vector<Point> likelyShifts(const View& from, const View& to, const UsualShifts& usual) {
  const ShiftScores scores(from.detail, to.detail);
  const Size reach = scores.reach();
  const auto amongUsual = scores.peak(kLeastUsualPeak, [&](const auto& visit) {
    for (const auto& [x, y] : usual.shifts) {
      if (std::abs(x) <= reach.width && std::abs(y) <= reach.height) visit(x, y);
    }
  });
  const auto amongAll = scores.peak(kLeastPeak, [&](const auto& visit) {
    for (int y = -reach.height; y <= reach.height; ++y) {
      for (int x = -reach.width; x <= reach.width; ++x) visit(x, y);
    }
  });
  std::vector<Point> shifts;
  for (const auto& peak : {amongUsual, amongAll != amongUsual ? amongAll : std::nullopt}) {
    if (peak)
      shifts.push_back({double(peak->first) * from.detailStep, double(peak->second) * from.detailStep});
  }
  return shifts;
}

}  // namespace warpix::stitching
