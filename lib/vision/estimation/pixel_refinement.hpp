// Direct (photometric) refinement of a map between two images, after Lucas and Kanade (1981).
#pragma once

#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// `fit` maps `input` onto `reference`, and came from `pairs`. Returns the map that makes small patches of
/// the two correlate best, each with its own gain, offset and blur, if they then agree better and the pairs
/// still support it; otherwise `fit` itself. The images are on the stream's device, with any depths and
/// channels.
Fit refineOnPixels(Stream& stream, const Image& input, const Image& reference,
                   std::span<const PointPair> pairs, const Fit& fit, const FitOptions& options);

}  // namespace warpix
