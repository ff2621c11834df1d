// SIFT (Lowe 2004).
#include <algorithm>

#include "kernels/features/sift_describe.hpp"
#include "kernels/features/sift_detect.hpp"
#include "vision/features/features.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// A smaller octave has little inside its margins.
constexpr int kSiftSmallestSide = 4 * kSiftMargin;

/// Takes an image that is blurred by `from` to one that is blurred by `to`.
Image blurFurther(Stream& stream, const Image& image, double from, double to) {
  const double sigma = std::sqrt(to * to - from * from);
  return blurLevel(stream, image, sigma, int(std::ceil(3.2 * sigma)));
}

double sigmaOfGaussian(int index) { return kSiftSigma * exponential(index * kLn2 / kSiftLayers); }

/// The Gaussians on which descriptors are computed. The other half of each octave is freed once it has been
/// searched.
struct SiftPyramid {
  std::vector<Image> images;
  SiftLevels levels;
};

SiftPyramid detectSiftCandidates(Stream& stream, const Image& grey, float contrast,
                                 const CandidateList& list) {
  // The first octave doubles the image. Lowe assumes a blur of 0.5 in the input, which makes 1 here.
  PyramidLevel octave{.origin = -0.25F, .step = 0.5F};
  Size size = {2 * grey.width(), 2 * grey.height()};
  Image base = blurFurther(stream, scaleLevel(stream, grey, size, octave.origin, octave.step), 1, kSiftSigma);
  SiftPyramid pyramid;
  while (std::min(size.width, size.height) >= kSiftSmallestSide && pyramid.images.size() < kSiftMaxLevels) {
    Image gaussians[kSiftGaussians] = {std::move(base)};
    for (int i = 1; i < kSiftGaussians; ++i) {
      gaussians[i] = blurFurther(stream, gaussians[i - 1], sigmaOfGaussian(i - 1), sigmaOfGaussian(i));
    }
    octave.image = gaussians[0].view();
    SiftDetectKernel kernel{.octave = octave,
                            .firstLevel = int(pyramid.images.size()),
                            .list = list,
                            .leastHeight = contrast / kSiftLayers * 65535};
    for (int i = 0; i < kSiftGaussians; ++i) kernel.gaussians[i] = gaussians[i].row<uint16_t>(0);
    stream.run(kernel);

    for (int layer = 1; layer <= kSiftLayers; ++layer) {
      pyramid.levels.levels[pyramid.images.size()] = {gaussians[layer].view(), octave.origin, octave.step};
      pyramid.images.push_back(std::move(gaussians[layer]));
    }
    size = {(size.width + 1) / 2, (size.height + 1) / 2};
    base = scaleLevel(stream, pyramid.images.back(), size, 0, 2);
    octave.step *= 2;
  }
  return pyramid;
}

/// One keypoint for each angle of each candidate, up to `count`.
std::vector<SiftKeypoint> assignSiftOrientations(Stream& stream, const SiftLevels& levels,
                                                 std::span<const KeypointCandidate> candidates,
                                                 size_t count) {
  const Buffer deviceCandidates = stream.upload(candidates);
  const Buffer deviceAngles = stream.array<SiftAngles>(candidates.size());
  stream.run(SiftAnglesKernel{levels, deviceCandidates.data<KeypointCandidate>(), candidates.size(),
                              deviceAngles.data<SiftAngles>()});
  const std::vector<SiftAngles> angles = stream.download(deviceAngles.data<SiftAngles>(), candidates.size());
  std::vector<SiftKeypoint> keypoints;
  for (size_t i = 0; i < candidates.size(); ++i) {
    for (int k = 0; k < angles[i].count && keypoints.size() < count; ++k) {
      keypoints.push_back({candidates[i], angles[i].degrees[k]});
    }
  }
  return keypoints;
}

}  // namespace

Features findSift(Stream& stream, const Image& grey, size_t count, const ImageView& region, float contrast) {
  SiftPyramid pyramid;
  std::vector<KeypointCandidate> found =
      collectCandidates(stream, grey.shape().pixels() / 16, region, [&](const CandidateList& list) {
        pyramid = {};
        pyramid = detectSiftCandidates(stream, grey, contrast, list);
      });
  Features features;
  features.descriptors = Descriptors(SampleType::U8, 0, kSiftLength);
  if (found.empty()) return features;

  const std::vector<SiftKeypoint> keypoints =
      assignSiftOrientations(stream, pyramid.levels, strongestCandidates(found, count), count);
  const Buffer deviceKeypoints = stream.upload(std::span(keypoints));
  const Buffer descriptors = stream.array<uint8_t>(keypoints.size() * kSiftLength);
  stream.run(SiftDescribeKernel{pyramid.levels, deviceKeypoints.data<SiftKeypoint>(), keypoints.size(),
                                descriptors.data()});
  for (const auto& [candidate, degrees] : keypoints) {
    features.keypoints.push_back({candidate.x, candidate.y, candidate.size, degrees, candidate.score});
  }
  features.descriptors = Descriptors(SampleType::U8, keypoints.size(), kSiftLength);
  stream.download(features.descriptors.bytes.data(), descriptors.data(), descriptors.size());
  return features;
}

}  // namespace warpix
