// The shift between two tiles, from the correlation of their thumbnails.
#pragma once

#include <set>

#include "vision/stitching/link.hpp"

namespace warpix::stitching {

/// Of the links between images of one size, both ways, in pixels of their thumbnails. A stage repeats its
/// steps, so these tell the right peak from those of a regular pattern.
struct UsualShifts {
  UsualShifts(Views views, std::span<const Link> links);

  std::set<std::pair<int, int>> shifts;
};

/// From one view onto another of its size: the peak that stands out among the usual shifts, and the one that
/// does among all. Mostly there is neither.
std::vector<Point> likelyShifts(const View& from, const View& to, const UsualShifts& usual);

}  // namespace warpix::stitching
