// Direct (photometric) refinement of a map between two images, after Lucas and Kanade (1981).
#pragma once

#include <cmath>

#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// The 5x5 binomial mean of one channel of floats, at every `step`th pixel, which is 1 or 2.
Image binomialOf(Stream& stream, const Image& image, int step);

/// After that mean, so many pixels share one independent error: about 4 pi sigma^2.
constexpr double kPixelsPerError = 14;

/// How well the patches bear out a refined map. The defaults say that they do not.
struct PatchSupport {
  /// The standard deviation of a shift that is fitted to them, in the pixels that were compared.
  double shiftError = HUGE_VAL;
  /// How many could be compared, and how many of those match closely.
  size_t usable = 0;
  size_t close = 0;
};

/// A match that moves less, in pixels, may be on the sensor.
constexpr double kStillMatch = 0.5;

/// Whether a refined fit keeps most of the inliers, or most of those that move: a homography can bend to meet
/// both a fixed logo and a scene that moved a little.
bool keepsTheSupport(std::span<const PointPair> pairs, const Fit& before, const Fit& after,
                     const FitOptions& options);

/// `fit` came from `pairs`. The options have the pixels of both sides, with any depths and channels.
struct RefinementProblem {
  std::span<const PointPair> pairs;
  const Fit* fit;
  const FitOptions* options;
};

struct RefinedFit {
  Fit fit;
  PatchSupport support;
};

/// For each fit, which has a matrix: the map that makes small patches of the two images correlate best, each
/// with its own gain, offset and blur, if they then agree better and the pairs still support it; otherwise
/// the fit itself. It waits for the device once.
std::vector<RefinedFit> refineOnPixels(Stream& stream, std::span<const RefinementProblem> problems);
RefinedFit refineOnPixels(Stream& stream, std::span<const PointPair> pairs, const Fit& fit,
                          const FitOptions& options);

}  // namespace warpix
