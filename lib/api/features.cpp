#include "warpix/v1/features.hpp"

#include <cmath>

#include "api/bridge.hpp"
#include "vision/features/features.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/locate.hpp"

namespace warpix::v1 {
namespace {

warpix::FeatureMethod innerMethod(FeatureMethod method) {
  using enum warpix::FeatureMethod;
  return translate(method, {Sift, Orb});
}

DeviceDescriptors descriptorsOf(Stream& stream, const Features& features) {
  Descriptors rows(warpix::SampleType::U8, features.keypoints.size(),
                   descriptorLength(innerMethod(features.method)));
  if (features.descriptors.size() != rows.bytes.size()) {
    throw warpix::Error("{} keypoints need {} bytes of descriptors, not {}", rows.count, rows.bytes.size(),
                        features.descriptors.size());
  }
  rows.bytes = features.descriptors;
  return {stream, rows};
}

warpix::FitOptions innerOptions(const FitOptions& options, bool matchedInImages) {
  using enum MotionModel;
  if (!(options.threshold >= 1e-12 && options.threshold <= 1e12))
    throw warpix::Error("the threshold is {}, not from 1e-12 to 1e12", options.threshold);
  return {.model = translate(options.model, {Homography, Affine, Similarity, Shift}),
          .threshold = options.threshold,
          .minInliers = options.minInliers,
          .seed = options.seed,
          .matchedInImages = matchedInImages};
}

const PointPair& pointsOf(const PointPair& pair) { return pair; }
const PointPair& pointsOf(const Match& match) { return match.points; }

template <class PairOrMatch>
std::vector<warpix::PointPair> innerPairs(const std::vector<PairOrMatch>& items) {
  std::vector<warpix::PointPair> pairs;
  for (const PairOrMatch& item : items) {
    const auto& [from, to] = pointsOf(item);
    for (const double value : {from.x, from.y, to.x, to.y}) {
      if (!std::isfinite(value)) throw warpix::Error("pair {} is not finite", pairs.size());
    }
    pairs.push_back({{from.x, from.y}, {to.x, to.y}});
  }
  return pairs;
}

Fit publicFit(warpix::Fit fit) {
  return {fit.matrix ? std::optional(Matrix3{fit.matrix->values}) : std::nullopt, std::move(fit.problem),
          std::move(fit.inlierMask), fit.inlierCount, fit.rmse};
}

}  // namespace

Features findFeatures(const Device& device, const Image& image, const FeatureOptions& options) {
  return onStream(device, [&](Stream& stream) {
    warpix::Features found = warpix::findFeatures(stream, Uploaded(stream, image).pixels(),
                                                  {innerMethod(options.method), options.maxCount});
    Features features{.method = options.method, .descriptors = std::move(found.descriptors.bytes)};
    for (const auto& [x, y, size, angle, score] : found.keypoints)
      features.keypoints.push_back({x, y, size, angle, score});
    return features;
  });
}

std::vector<Match> match(const Device& device, const Features& input, const Features& reference,
                         const MatchOptions& options) {
  if (input.method != reference.method) throw Error("SIFT features cannot be matched with ORB features");
  if (!(options.ratio > 0 && options.ratio <= 1)) throw Error("the ratio must be above 0 and at most 1");
  return onStream(device, [&](Stream& stream) {
    std::vector<Match> matches;
    for (const warpix::Match& found :
         matchDescriptors(stream, descriptorsOf(stream, input), descriptorsOf(stream, reference),
                          {defaultMetric(innerMethod(input.method)), options.ratio, options.crossCheck})) {
      const Keypoint& from = input.keypoints[found.index];
      const Keypoint& to = reference.keypoints[found.referenceIndex];
      matches.push_back(
          {found.index, found.referenceIndex, found.distance, {{from.x, from.y}, {to.x, to.y}}});
    }
    return matches;
  });
}

Fit fit(const Device& device, const std::vector<PointPair>& pairs, const FitOptions& options) {
  return onStream(device, [&](Stream& stream) {
    return publicFit(fitModel(stream, innerPairs(pairs), innerOptions(options, false)));
  });
}

Fit fit(const Device& device, const std::vector<Match>& matches, const FitOptions& options) {
  return onStream(device, [&](Stream& stream) {
    return publicFit(fitModel(stream, innerPairs(matches), innerOptions(options, true)));
  });
}

Fit locate(const Device& device, const Image& input, const Image& reference, const FitOptions& options,
           const FeatureOptions& features) {
  return onStream(device, [&](Stream& stream) {
    const warpix::FeatureOptions describing{innerMethod(features.method), features.maxCount};
    const auto shotOf = [&](const Uploaded& image) {
      return Shot(image.pixels(), warpix::findFeatures(stream, image.pixels(), describing));
    };
    const Uploaded from(stream, input), to(stream, reference);
    const SearchMethod search =
        features.method == FeatureMethod::Orb ? SearchMethod::Orb : SearchMethod::Auto;
    return publicFit(
        warpix::locate(stream, shotOf(from), shotOf(to), {innerOptions(options, true), search}).fit);
  });
}

}  // namespace warpix::v1
