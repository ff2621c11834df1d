// Peers that are Python packages. One process of peers/kernels.py times them all, since imports are slow.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/image.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix::bench {

struct PeerRun {
  /// With its version.
  std::string name;
  double seconds;
  /// What the peer computed, for checking that it did the same work.
  Image result;
};

/// Times a function of peers/kernels.py on host images. `call` is its name and its arguments, between spaces.
/// Throws if Python or a package is missing, or the function fails.
PeerRun timeInPython(const std::string& call, const std::vector<const Image*>& images);

/// The mean distance between the samples of two host images in their middle 256x256 pixels.
double meanDifference(const Image& ours, const Image& theirs);

/// Throws unless `share` of our points have one of the peer's, which are rows of x and y, within 2 pixels.
void checkSamePoints(std::span<const Point> ours, const Image& theirs, double share);

}  // namespace warpix::bench
