// The steps that SIFT and ORB share: gathering what a detector finds, and choosing the strongest.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {

/// All that `detect` adds to its list, in no order. If there are more than `expected`, it is called again.
/// `region` is as in SpotList.
std::vector<Spot> gatherSpots(Stream& stream, size_t expected, const ImageView& region,
                              const std::function<void(const SpotList&)>& detect);

/// A total order: the higher score, then y, x, size and level.
bool isStronger(const Spot& a, const Spot& b);

/// The `count` strongest distinct spots, strongest first. Reorders `spots`.
std::vector<Spot> strongestSpots(std::span<Spot> spots, size_t count);

}  // namespace warpix
