// From descriptors to refined fits, for several inputs at once. Whether a fit is believed is left to
// locate().
#pragma once

#include "vision/estimation/pixel_refinement.hpp"
#include "vision/registration/locate.hpp"

namespace warpix {

/// The positions of each input's matches with the reference.
std::vector<std::vector<PointPair>> matchedPoints(Stream& stream, std::span<const Features* const> inputs,
                                                  std::span<const DeviceDescriptors> descriptors,
                                                  const Features& reference, const ReferenceCache* cache);
/// The same for the features of shots, as Shot::describe takes them. Throws an Error if they are of two
/// kinds.
std::vector<std::vector<PointPair>> matchedPoints(Stream& stream, std::span<const Shot* const> inputs,
                                                  const Shot& reference, FeatureMethod method,
                                                  const ReferenceCache* cache);

struct FittedMatches {
  std::vector<PointPair> pairs;
  /// How to fit them. Null if `fit` is given, and is to stay as it is.
  const FitOptions* options = nullptr;
  Fit fit;
  /// What the patches make of that.
  std::optional<RefinedFit> refined;
};

/// Sets each `fit`. If it `refines`, it also sets `refined` for each model whose options have both images.
void fitAndRefine(Stream& stream, std::span<FittedMatches> all, bool refines);

}  // namespace warpix
