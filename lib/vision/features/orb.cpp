// ORB (Rublee, Rabaud, Konolige and Bradski 2011).
#include <algorithm>

#include "kernels/features/orb.hpp"
#include "vision/features/features.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/orb_pattern.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// OpenCV's scale factor of 1.2, rounded so that half of it is a multiple of 2^-16, as scaleLevel needs.
constexpr double kOrbStep = 39322 / 32768.0;
/// The 7x7 blur before the pattern is sampled. Its sigma is a chosen value.
constexpr double kOrbBlurSigma = 1.5;
constexpr int kOrbBlurRadius = 3;

/// Fills in `levels`, and gives the blurred images that they refer to.
std::vector<Image> detectOrbCandidates(Stream& stream, const Image& grey, const CandidateList& list,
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
  std::vector<KeypointCandidate> found = collectCandidates(
      stream, grey.shape().pixels() / 16, region,
      [&](const CandidateList& list) { blurred = detectOrbCandidates(stream, grey, list, kernel.levels); });
  const std::vector<KeypointCandidate> candidates = strongestCandidates(found, count);
  Features features;
  features.descriptors = Descriptors(SampleType::U8, candidates.size(), kOrbBytes);
  if (candidates.empty()) return features;

  const Buffer deviceCandidates = stream.upload(std::span(candidates));
  const Buffer angles = stream.array<float>(candidates.size());
  const Buffer descriptors = stream.array<uint8_t>(candidates.size() * kOrbBytes);
  kernel.candidates = deviceCandidates.data<KeypointCandidate>();
  kernel.count = candidates.size();
  kernel.degrees = angles.data<float>();
  kernel.descriptors = descriptors.data();
  stream.run(kernel);
  const std::vector<float> degrees = stream.download(kernel.degrees, candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    features.keypoints.push_back(
        {candidates[i].x, candidates[i].y, candidates[i].size, degrees[i], candidates[i].score});
  }
  stream.download(features.descriptors.bytes.data(), descriptors.data(), descriptors.size());
  return features;
}

}  // namespace warpix
