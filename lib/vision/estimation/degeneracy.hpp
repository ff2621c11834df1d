// Whether the best map that a search found means anything.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// Why `fit`, which has a matrix, is no model of the pairs; nothing if it is one.
std::optional<std::string> findFitProblem(const PairSet& set, const Fit& fit, const FitOptions& options);

}  // namespace warpix
