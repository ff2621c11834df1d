// Rejects fits whose inliers leave the map open away from themselves, as points on a line do.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// Why `fit` is not determined, as a message for the user, or nothing if it is. Matches, or failing them the
/// pixels, must hold the corners of the images' overlap. A table does not say where its map will be used, so
/// it must only hold as far across its inliers as along them. `distinct` are inliers that share no point, and
/// `density` is the probability, per square pixel, that an outlier lies where the map predicts.
std::optional<std::string> findUndetermined(Stream& stream, const PairSet& set, const Fit& fit,
                                            const FitOptions& options, std::vector<PointPair> distinct,
                                            double density);

}  // namespace warpix
