// ORB (Rublee, Rabaud, Konolige and Bradski 2011).
#include <algorithm>

#include "device/batch.hpp"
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

/// Fills in `levels`, and gives the memory of the blurred images that they refer to.
Buffer detectOrbCandidates(Stream& stream, const Image& grey, const CandidateList& list,
                           PyramidLevel* levels) {
  static const LevelBlur kBlur(kOrbBlurSigma, kOrbBlurRadius);
  std::vector<Size> sizes;
  for (Size size = {grey.width(), grey.height()};
       sizes.size() < kOrbLevels && std::min(size.width, size.height) > 2 * kOrbMargin;
       size = {int(size.width / kOrbStep), int(size.height / kOrbStep)})
    sizes.push_back(size);
  if (sizes.empty()) return {};
  const auto memoryFor = [&](std::span<const Size> some) {
    LevelLayout layout(nullptr, SampleType::U8);
    for (const Size size : some) layout.add(size);
    return stream.array<uint8_t>(layout.bytes());
  };
  const Buffer scaledMemory = memoryFor(std::span(sizes).subspan(1));
  Buffer blurredMemory = memoryFor(sizes);
  LevelLayout scaled(scaledMemory.data(), SampleType::U8), blurred(blurredMemory.data(), SampleType::U8);
  std::vector<OrbDetectKernel> searches;
  std::vector<BlurLevelKernel> blurs;
  double step = 1;
  for (size_t i = 0; i < sizes.size(); ++i, step *= kOrbStep) {
    const ImageView sharp = i == 0 ? grey.view() : scaled.add(sizes[i]);
    if (i > 0) scaleLevel(stream, searches.back().level.image, sharp, (kOrbStep - 1) / 2, kOrbStep);
    levels[i] = {blurred.add(sizes[i]), float((step - 1) / 2), float(step)};
    searches.push_back({{sharp, levels[i].origin, levels[i].step}, int(i), list});
    blurs.push_back(kBlur.of(sharp, levels[i].image));
  }
  runBatch(stream, searches);
  runBatch(stream, blurs);
  return blurredMemory;
}

}  // namespace

Features findOrb(Stream& stream, const Image& grey, size_t count, const ImageView& region) {
  OrbDescribeKernel kernel{.pattern = kOrbPattern};
  Buffer blurred;
  const auto detect = [&](const CandidateList& list) {
    blurred = detectOrbCandidates(stream, grey, list, kernel.levels);
  };
  const auto describe = [&](const ChosenCandidates& chosen) {
    kernel.chosen = chosen;
    stream.run(kernel);
  };
  return strongestFeatures(stream, grey.shape(), count, region, {kOrbBytes, 1, detect, describe});
}

}  // namespace warpix
