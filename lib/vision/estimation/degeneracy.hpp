// Rejects fits that are degenerate, or that chance explains.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// The reason to reject `fit`, as a message for the user, or nothing if it is a valid model of the pairs.
std::optional<std::string> findDegeneracy(const PairSet& set, const Fit& fit, const FitOptions& options);

}  // namespace warpix
