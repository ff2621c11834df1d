#include "vision/registration/fitted_matches.hpp"

namespace warpix {

std::vector<std::vector<PointPair>> matchedPoints(Stream& stream, std::span<const Features* const> inputs,
                                                  std::span<const DeviceDescriptors> descriptors,
                                                  const Features& reference, const ReferenceCache* cache) {
  const auto matchedWith = [&](const DeviceDescriptors& others) {
    return matchDescriptors(stream, descriptors, others, {defaultMetric(reference.method)});
  };
  const std::vector<std::vector<Match>> matches = cache != nullptr
                                                      ? matchedWith(cache->descriptorsOf(stream, reference))
                                                      : matchedWith({stream, reference.descriptors});
  std::vector<std::vector<PointPair>> points(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) points[i] = pointsOf(*inputs[i], reference, matches[i]);
  return points;
}

std::vector<std::vector<PointPair>> matchedPoints(Stream& stream, std::span<const Shot* const> inputs,
                                                  const Shot& reference, FeatureMethod method,
                                                  const ReferenceCache* cache) {
  const std::vector<DeviceDescriptors> descriptors = Shot::describe(stream, inputs, method);
  const Features& to = reference.features(stream, method);
  std::vector<const Features*> from;
  for (const Shot* input : inputs) checkComparable(*from.emplace_back(&input->features(stream, method)), to);
  return matchedPoints(stream, from, descriptors, to, cache);
}

void fitAndRefine(Stream& stream, std::span<FittedMatches> all, bool refines) {
  std::vector<FitProblem> problems;
  for (const FittedMatches& matches : all) {
    if (matches.options != nullptr) problems.push_back({matches.pairs, matches.options});
  }
  std::vector<Fit> fits = fitModels(stream, problems);
  std::vector<RefinementProblem> refinements;
  std::vector<FittedMatches*> refined;
  auto next = fits.begin();
  for (FittedMatches& matches : all) {
    const FitOptions* options = matches.options;
    if (options == nullptr) continue;
    matches.fit = std::move(*next++);
    const bool hasImages = options->input.pixels != nullptr && options->reference.pixels != nullptr;
    if (!refines || !matches.fit.matrix || !hasImages) continue;
    refinements.push_back({matches.pairs, &matches.fit, options});
    refined.push_back(&matches);
  }
  std::vector<RefinedFit> results = refineOnPixels(stream, refinements);
  for (size_t i = 0; i < refined.size(); ++i) refined[i]->refined = std::move(results[i]);
}

}  // namespace warpix
