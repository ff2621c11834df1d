// RANSAC (Fischler and Bolles 1981) and LMedS (Rousseeuw 1984). The device scores rounds of hypotheses, and
// the host optimises the best of each round.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// The best map that was found, with a positive depth on the side of its inliers. findDegeneracy decides
/// whether it is valid. Nothing if every sample was degenerate or failed the bail-out test.
std::optional<Matrix3> ransac(Stream& stream, const PairSet& set, const FitOptions& options);

/// The reason to reject `fit`, as a message for the user, or nothing if it is a valid model of the pairs.
std::optional<std::string> findDegeneracy(Stream& stream, const PairSet& set, const Fit& fit,
                                          const FitOptions& options);

/// The rank, from 0, of the error that LMedS minimises: the median, but beyond the zero errors of the sample
/// itself.
size_t medianRankOf(size_t pairs, MotionModel model);

}  // namespace warpix
