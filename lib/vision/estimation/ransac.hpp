// RANSAC (Fischler and Bolles 1981) and LMedS (Rousseeuw 1984), and the tests of their result.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

struct RansacProblem {
  PairSet set;
  const FitOptions& options;
};

/// For each, the best map that was found, with a positive depth on the side of its inliers. findDegeneracy
/// decides whether it is valid. Nothing if every sample was degenerate or failed the bail-out test. All have
/// one method. With the default number of iterations, it usually waits for the device once.
std::vector<std::optional<Matrix3>> ransac(Stream& stream, std::span<const RansacProblem> problems);

/// The reason to reject `fit`, as a message for the user, or nothing if it is a valid model of the pairs.
std::optional<std::string> findDegeneracy(Stream& stream, const PairSet& set, const Fit& fit,
                                          const FitOptions& options);

/// The rank, from 0, of the error that LMedS minimises: the median, but beyond the zero errors of the sample
/// itself.
size_t medianRankOf(size_t pairs, MotionModel model);

}  // namespace warpix
