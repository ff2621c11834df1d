#include "vision/features/orb.hpp"

#include <algorithm>

#include "kernels/features/orb.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/orb_pattern.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// Each level is smaller than the last by 1.2, to the nearest step that scaleLevel can halve.
constexpr double kOrbStep = 39322 / 32768.0;
constexpr double kOrbBlurSigma = 1.5;
constexpr int kOrbBlurRadius = 3;

/// Fills in `levels`, and gives the blurred images that they refer to.
std::vector<Image> detectOrbSpots(Stream& stream, const Image& grey, const SpotList& list,
                                  PyramidLevel* levels) {
  std::vector<Image> blurred;
  Image scaled;
  Size size = {grey.width(), grey.height()};
  double step = 1;
  for (int i = 0; i < kOrbLevels && std::min(size.width, size.height) > 2 * kOrbMargin; ++i) {
    if (i > 0) scaled = scaleLevel(stream, i == 1 ? grey : scaled, size, (kOrbStep - 1) / 2, kOrbStep);
    const Image& sharp = i == 0 ? grey : scaled;
    levels[i] = {sharp.view(), float((step - 1) / 2), float(step)};
    stream.run(OrbDetectKernel{levels[i], i, list});
    blurred.push_back(blurLevel(stream, sharp, kOrbBlurSigma, kOrbBlurRadius));
    levels[i].image = blurred.back().view();
    size = {int(size.width / kOrbStep), int(size.height / kOrbStep)};
    step *= kOrbStep;
  }
  return blurred;
}

}  // namespace

Features findOrb(Stream& stream, const Image& grey, size_t count, const ImageView& region) {
  OrbDescribeKernel kernel{.pattern = kOrbPattern};
  std::vector<Image> blurred;
  std::vector<Spot> found =
      gatherSpots(stream, grey.shape().pixels() / 16, region,
                  [&](const SpotList& list) { blurred = detectOrbSpots(stream, grey, list, kernel.levels); });
  const std::vector<Spot> spots = strongestSpots(found, count);
  Features features;
  features.descriptors = Descriptors(SampleType::U8, spots.size(), kOrbBytes);
  if (spots.empty()) return features;

  const Buffer deviceSpots = stream.upload(std::span(spots));
  const Buffer angles = stream.array<float>(spots.size());
  const Buffer descriptors = stream.array<uint8_t>(spots.size() * kOrbBytes);
  kernel.spots = deviceSpots.data<Spot>();
  kernel.count = spots.size();
  kernel.degrees = angles.data<float>();
  kernel.descriptors = descriptors.data();
  stream.run(kernel);
  const std::vector<float> degrees = stream.download(kernel.degrees, spots.size());
  for (size_t i = 0; i < spots.size(); ++i) {
    features.keypoints.push_back({spots[i].x, spots[i].y, spots[i].size, degrees[i], spots[i].score});
  }
  stream.download(features.descriptors.bytes.data(), descriptors.data(), descriptors.size());
  return features;
}

}  // namespace warpix
