// The search of robust fitting: rounds of hypotheses on the device, and least squares on the best of each.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// The best map that was found, with a positive depth on the side of its inliers. It may be no more than
/// chance. Nothing if every sample was degenerate or hopeless.
std::optional<Matrix3> searchModel(Stream& stream, const PairSet& set, const FitOptions& options);

/// The rank, from 0, of the error that LMedS makes least: the median, but past those that a sample fits
/// exactly.
size_t medianRankOf(size_t pairs, MotionModel model);

}  // namespace warpix
