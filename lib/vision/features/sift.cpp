// SIFT (Lowe 2004).
#include <algorithm>

#include "device/batch.hpp"
#include "kernels/features/sift_describe.hpp"
#include "kernels/features/sift_detect.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// A smaller octave has little inside its margins.
constexpr int kSiftSmallestSide = 4 * kSiftMargin;

static_assert(BlurChainKernel::kLength == kSiftLayers);

double sigmaOfGaussian(int index) { return kSiftSigma * exponential(index * kLn2 / kSiftLayers); }

/// Of the blur that makes a Gaussian from the one before it. The first is made from the doubled image: Lowe
/// assumes a blur of 0.5 in the input, which makes 1 there.
double sigmaOfBlur(int index) {
  const double from = index == 0 ? 1 : sigmaOfGaussian(index - 1), to = sigmaOfGaussian(index);
  return std::sqrt(to * to - from * from);
}

/// It is cut off at 3.2 sigmas, as kSiftLastRadius is.
const LevelBlur& blurOfGaussian(int index) {
  static const std::vector<LevelBlur> kBlurs = [] {
    std::vector<LevelBlur> blurs;
    blurs.reserve(kSiftGaussians);
    for (int i = 0; i < kSiftGaussians; ++i)
      blurs.emplace_back(sigmaOfBlur(i), int(std::ceil(3.2 * sigmaOfBlur(i))));
    return blurs;
  }();
  return kBlurs[index];
}

struct SiftOctave {
  Size size;
  ImageView gaussians[kSiftGaussians];
};

/// Gives the bytes that they take. Descriptors need only Gaussians 1 to kSiftLayers. The first octave is
/// searched before the others are blurred, so they take the place of its other Gaussians.
size_t layOutOctaves(std::span<SiftOctave> octaves, uint8_t* memory) {
  LevelLayout layout(memory, SampleType::U16);
  SiftOctave& first = octaves.front();
  for (SiftOctave& octave : octaves.subspan(1)) octave.gaussians[0] = layout.add(octave.size);
  for (int i = 1; i <= kSiftLayers; ++i) first.gaussians[i] = layout.add(first.size);
  LevelLayout reused = layout;
  for (int i = 0; i < kSiftGaussians; ++i) {
    if (i == 0 || i > kSiftLayers) first.gaussians[i] = layout.add(first.size);
  }
  for (SiftOctave& octave : octaves.subspan(1)) {
    for (int i = 1; i < kSiftGaussians; ++i) octave.gaussians[i] = reused.add(octave.size);
  }
  return std::max(layout.bytes(), reused.bytes());
}

/// The scale space of one image.
struct ScaleSpace {
  ScaleSpace(Stream& stream, const Image& grey, const CandidateList& list, float contrast)
      : search{.list = list, .leastHeight = contrast / kSiftLayers * 65535},
        levels{.width = 2 * grey.width(), .height = 2 * grey.height()} {
    setGaussianWeights(sigmaOfBlur(kSiftGaussians), search.lastWeights);
    for (int octave = 0; octave < SiftLevels::kMaxOctaves; ++octave) {
      const ImageShape shape = levels.shapeOf(octave);
      if (std::min(shape.width, shape.height) >= kSiftSmallestSide)
        octaves.push_back({{shape.width, shape.height}});
    }
    if (octaves.empty()) return;
    memory = stream.array<uint8_t>(layOutOctaves(octaves, nullptr));
    levels.memory = memory.data();
    layOutOctaves(octaves, levels.memory);
    for (size_t i = 0; i < octaves.size(); ++i)
      levels.starts[i] = uint32_t((octaves[i].gaussians[1].data - levels.memory) / kLevelAlignment);
  }

  /// What makes a Gaussian of an octave from the one before it.
  BlurLevelKernel blurTo(int octave, int index) const {
    const ImageView* gaussians = octaves[octave].gaussians;
    const bool startsAnother = index == kSiftLayers && size_t(octave) + 1 < octaves.size();
    return blurOfGaussian(index).of(gaussians[index - 1], gaussians[index],
                                    startsAnother ? octaves[octave + 1].gaussians[0] : ImageView());
  }

  SiftDetectKernel searchOf(int octave) const {
    SiftDetectKernel kernel = search;
    kernel.firstLevel = octave * kSiftLayers;
    kernel.octave = levels[kernel.firstLevel];
    for (int i = 0; i < kSiftGaussians; ++i)
      kernel.gaussians[i] = octaves[octave].gaussians[i].row<uint16_t>(0);
    return kernel;
  }

  /// It lacks all that depends on the octave.
  SiftDetectKernel search;
  SiftLevels levels;
  std::vector<SiftOctave> octaves;
  Buffer memory;
};

class SiftPyramids final : public FeaturePyramids {
 public:
  SiftPyramids(Stream& stream, std::span<const Image> greys, std::span<const CandidateList> lists,
               float contrast) {
    std::vector<ScaleLevelKernel> doublings;
    std::vector<BlurLevelKernel> blurs;
    for (size_t i = 0; i < greys.size(); ++i) {
      const ScaleSpace& space = spaces_.emplace_back(stream, greys[i], lists[i], contrast);
      if (space.octaves.empty()) continue;
      const ImageView* first = space.octaves.front().gaussians;
      doublings.push_back(
          levelScaling(greys[i].view(), first[1], SiftLevels::kOrigin, SiftLevels::kFirstStep));
      blurs.push_back(blurOfGaussian(0).of(first[1], first[0]));
    }
    runBatch(stream, doublings);
    runBatch(stream, blurs);
    searchOctaves(stream, 0, 1);
    searchOctaves(stream, 1, SiftLevels::kMaxOctaves);
  }

  void describe(Stream& stream, std::span<const ChosenCandidates> chosen) const override {
    std::vector<Buffer> memory;
    std::vector<SiftAnglesKernel> turnings;
    std::vector<SiftKeypointsKernel> listings;
    std::vector<SiftDescribeKernel> descriptions;
    for (size_t i = 0; i < chosen.size(); ++i) {
      auto* angles = memory.emplace_back(stream.array<SiftAngles>(chosen[i].room)).data<SiftAngles>();
      auto* orientations =
          memory.emplace_back(stream.array<SiftOrientation>(chosen[i].limit)).data<SiftOrientation>();
      turnings.push_back({spaces_[i].levels, chosen[i], angles});
      listings.push_back({chosen[i], angles, orientations});
      descriptions.push_back({spaces_[i].levels, chosen[i], orientations});
    }
    runBatch(stream, turnings);
    runBatch(stream, listings);
    runBatch(stream, descriptions);
  }

 private:
  /// Blurs and searches octaves `begin` to `end` of each image. The next octave needs only kSiftLayers blurs,
  /// so the rest is done for all at once.
  void searchOctaves(Stream& stream, int begin, int end) const {
    std::vector<BlurLevelKernel> lastBlurs;
    std::vector<SiftDetectKernel> searches;
    for (int octave = begin; octave < end; ++octave) {
      std::vector<BlurChainKernel> chains;
      for (const ScaleSpace& space : spaces_) {
        if (size_t(octave) >= space.octaves.size()) continue;
        BlurChainKernel& chain = chains.emplace_back();
        for (int i = 0; i < kSiftLayers; ++i) chain.blurs[i] = space.blurTo(octave, i + 1);
        lastBlurs.push_back(space.blurTo(octave, kSiftGaussians - 1));
        searches.push_back(space.searchOf(octave));
      }
      runBatch(stream, chains);
    }
    runBatch(stream, lastBlurs);
    size_t words = 0;
    for (const SiftDetectKernel& search : searches) words += search.markWords();
    const Buffer marks = stream.onGpu() ? stream.array<uint32_t>(words) : Buffer();
    for (size_t i = 0, first = 0; stream.onGpu() && i < searches.size(); first += searches[i++].markWords())
      searches[i].marks = marks.data<uint32_t>() + first;
    runBatch(stream, searches);
  }

  std::vector<ScaleSpace> spaces_;
};

}  // namespace

std::unique_ptr<FeaturePyramids> detectSift(Stream& stream, std::span<const Image> greys,
                                            std::span<const CandidateList> lists, float contrast) {
  return std::make_unique<SiftPyramids>(stream, greys, lists, contrast);
}

}  // namespace warpix
