#include "vision/registration/locate.hpp"

#include "core/error.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/features/matching.hpp"

namespace warpix {

std::optional<FeatureMethod> firstFeatures(const Shot& reference, SearchMethod search) {
  if (search == SearchMethod::Stars || search == SearchMethod::Pixels) return std::nullopt;
  const FeatureMethod asked = search == SearchMethod::Orb ? FeatureMethod::Orb : FeatureMethod::Sift;
  return reference.stored() != nullptr ? reference.stored()->method.value_or(asked) : asked;
}

Registration locate(Stream& stream, const Shot& input, const Shot& reference,
                    const RegistrationOptions& options) {
  FitOptions fitting = options.fit;
  fitting.matchedInImages = true;
  const FeatureMethod method = firstFeatures(reference, options.search).value_or(FeatureMethod::Sift);
  const Features& from = input.features(stream, method);
  const Features& to = reference.features(stream, method);
  checkComparable(from, to);
  Registration result{pointsOf(from, to,
                               matchDescriptors(stream, {stream, from.descriptors}, {stream, to.descriptors},
                                                {defaultMetric(method)}))};
  result.fit = fitModel(stream, result.pairs, fitting);
  if (from.keypoints.empty()) result.fit.problem = "the image has no features";
  if (to.keypoints.empty()) result.fit.problem = "the reference has no features";
  if (!result.fit.matrix) return result;
  result.foundBy = methodName(method);
  if (options.refines && input.image() != nullptr && reference.image() != nullptr) {
    result.fit = refineOnPixels(stream, input.imageOn(stream), reference.imageOn(stream), result.pairs,
                                result.fit, fitting);
  }
  return result;
}

}  // namespace warpix
