// ORB (Rublee, Rabaud, Konolige and Bradski 2011).
#include <algorithm>

#include "device/batch.hpp"
#include "kernels/features/orb.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/orb_pattern.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// OpenCV's scale factor of 1.2, rounded so that half of it is a multiple of 2^-16, as levelScaling needs.
constexpr double kOrbStep = 39322 / 32768.0;
/// The 7x7 blur before the pattern is sampled. Its sigma is a chosen value.
constexpr double kOrbBlurSigma = 1.5;
constexpr int kOrbBlurRadius = 3;

std::vector<Size> orbLevelSizes(const Image& grey) {
  std::vector<Size> sizes;
  for (Size size = {grey.width(), grey.height()};
       sizes.size() < kOrbLevels && std::min(size.width, size.height) > 2 * kOrbMargin;
       size = {int(size.width / kOrbStep), int(size.height / kOrbStep)})
    sizes.push_back(size);
  return sizes;
}

/// Adds memory for levels of these sizes to `memory`.
LevelLayout roomForOrbLevels(Stream& stream, std::span<const Size> sizes, std::vector<Buffer>& memory) {
  LevelLayout counter(nullptr, SampleType::U8);
  for (const Size size : sizes) counter.add(size);
  return {memory.emplace_back(stream.array<uint8_t>(counter.bytes())).data(), SampleType::U8};
}

class OrbPyramids final : public FeaturePyramids {
 public:
  OrbPyramids(Stream& stream, std::span<const Image> greys, std::span<const CandidateList> lists)
      : descriptions_(greys.size(), {.pattern = &kOrbPattern}) {
    static const LevelBlur kBlur(kOrbBlurSigma, kOrbBlurRadius);
    std::vector<Buffer> sharpMemory;
    std::vector<ScaleLevelKernel> scalings[kOrbLevels];
    std::vector<OrbDetectKernel> searches;
    std::vector<BlurLevelKernel> blurs;
    for (size_t image = 0; image < greys.size(); ++image) {
      const std::vector<Size> sizes = orbLevelSizes(greys[image]);
      if (sizes.empty()) continue;
      LevelLayout scaled = roomForOrbLevels(stream, std::span(sizes).subspan(1), sharpMemory);
      LevelLayout blurred = roomForOrbLevels(stream, sizes, blurredMemory_);
      PyramidLevel* levels = descriptions_[image].levels;
      double step = 1;
      for (size_t i = 0; i < sizes.size(); ++i, step *= kOrbStep) {
        const ImageView sharp = i == 0 ? greys[image].view() : scaled.add(sizes[i]);
        if (i > 0)
          scalings[i].push_back(
              levelScaling(searches.back().level.image, sharp, (kOrbStep - 1) / 2, kOrbStep));
        levels[i] = {blurred.add(sizes[i]), float((step - 1) / 2), float(step)};
        searches.push_back({{sharp, levels[i].origin, levels[i].step}, int(i), lists[image]});
        blurs.push_back(kBlur.of(sharp, levels[i].image));
      }
    }
    for (const std::vector<ScaleLevelKernel>& ofLevel : scalings) runBatch(stream, ofLevel);
    runBatch(stream, searches);
    runBatch(stream, blurs);
  }

  void describe(Stream& stream, std::span<const ChosenCandidates> chosen) const override {
    std::vector<OrbDescribeKernel> kernels = descriptions_;
    for (size_t i = 0; i < kernels.size(); ++i) kernels[i].chosen = chosen[i];
    runBatch(stream, kernels);
  }

 private:
  std::vector<Buffer> blurredMemory_;
  /// They lack only their candidates.
  std::vector<OrbDescribeKernel> descriptions_;
};

}  // namespace

std::unique_ptr<FeaturePyramids> detectOrb(Stream& stream, std::span<const Image> greys,
                                           std::span<const CandidateList> lists) {
  return std::make_unique<OrbPyramids>(stream, greys, lists);
}

}  // namespace warpix
