// SIFT (Lowe 2004).
#include <algorithm>

#include "device/batch.hpp"
#include "kernels/features/sift_describe.hpp"
#include "kernels/features/sift_detect.hpp"
#include "vision/features/features.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/pyramid.hpp"

namespace warpix {
namespace {

/// A smaller octave has little inside its margins.
constexpr int kSiftSmallestSide = 4 * kSiftMargin;

static_assert(BlurChainKernel::kLength == kSiftLayers);

double sigmaOfGaussian(int index) { return kSiftSigma * exponential(index * kLn2 / kSiftLayers); }

/// What makes a Gaussian from the one before it. The first is made from the doubled image: Lowe assumes a
/// blur of 0.5 in the input, which makes 1 there.
const LevelBlur& blurOfGaussian(int index) {
  static const std::vector<LevelBlur> kBlurs = [] {
    std::vector<LevelBlur> blurs;
    for (int i = 0; i < kSiftGaussians; ++i) {
      const double from = i == 0 ? 1 : sigmaOfGaussian(i - 1), to = sigmaOfGaussian(i);
      const double sigma = std::sqrt(to * to - from * from);
      blurs.emplace_back(sigma, int(std::ceil(3.2 * sigma)));
    }
    return blurs;
  }();
  return kBlurs[index];
}

/// The first octave doubles the image.
constexpr float kSiftOrigin = -0.25F;
constexpr float kSiftFirstStep = 0.5F;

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

/// Blurs and searches octaves `begin` to `end`. `search` lacks all that depends on the octave. The next
/// octave needs only kSiftLayers blurs, so the rest is done for all at once.
void searchOctaves(Stream& stream, std::span<const SiftOctave> octaves, size_t begin, size_t end,
                   SiftDetectKernel search, SiftLevels& levels) {
  std::vector<BlurLevelKernel> lastBlurs[kSiftGaussians - 1 - kSiftLayers];
  std::vector<SiftDetectKernel> searches;
  for (size_t octave = begin; octave < end; ++octave) {
    const ImageView* gaussians = octaves[octave].gaussians;
    search.octave = {gaussians[0], kSiftOrigin, std::ldexp(kSiftFirstStep, int(octave))};
    search.firstLevel = int(octave) * kSiftLayers;
    for (int i = 0; i < kSiftGaussians; ++i) search.gaussians[i] = gaussians[i].row<uint16_t>(0);
    searches.push_back(search);

    const auto blurTo = [&](int i) { return blurOfGaussian(i).of(gaussians[i - 1], gaussians[i]); };
    BlurChainKernel chain;
    for (int i = 0; i < kSiftLayers; ++i) {
      chain.blurs[i] = blurTo(i + 1);
      levels.levels[search.firstLevel + i] = {gaussians[i + 1], kSiftOrigin, search.octave.step};
    }
    if (octave + 1 < octaves.size()) chain.blurs[kSiftLayers - 1].halved = octaves[octave + 1].gaussians[0];
    stream.run(chain);
    for (int i = kSiftLayers + 1; i < kSiftGaussians; ++i)
      lastBlurs[i - kSiftLayers - 1].push_back(blurTo(i));
  }
  for (const std::vector<BlurLevelKernel>& blurs : lastBlurs) runBatch(stream, blurs);
  runBatch(stream, searches);
}

/// Fills in `levels`, and gives the memory that they refer to.
Buffer detectSiftCandidates(Stream& stream, const Image& grey, const SiftDetectKernel& search,
                            SiftLevels& levels) {
  std::vector<SiftOctave> octaves;
  for (Size size = {2 * grey.width(), 2 * grey.height()};
       std::min(size.width, size.height) >= kSiftSmallestSide &&
       octaves.size() < kSiftMaxLevels / kSiftLayers;
       size = {(size.width + 1) / 2, (size.height + 1) / 2})
    octaves.push_back({size});
  if (octaves.empty()) return {};
  Buffer memory = stream.array<uint8_t>(layOutOctaves(octaves, nullptr));
  layOutOctaves(octaves, memory.data());
  const ImageView* first = octaves.front().gaussians;
  scaleLevel(stream, grey.view(), first[1], kSiftOrigin, kSiftFirstStep);
  stream.run(blurOfGaussian(0).of(first[1], first[0]));
  searchOctaves(stream, octaves, 0, 1, search, levels);
  searchOctaves(stream, octaves, 1, octaves.size(), search, levels);
  return memory;
}

void describeSiftCandidates(Stream& stream, const SiftLevels& levels, const ChosenCandidates& chosen) {
  const Buffer angles = stream.array<SiftAngles>(chosen.room);
  const Buffer orientations = stream.array<SiftOrientation>(chosen.limit);
  stream.run(SiftAnglesKernel{levels, chosen, angles.data<SiftAngles>()});
  stream.run(SiftKeypointsKernel{chosen, angles.data<SiftAngles>(), orientations.data<SiftOrientation>()});
  stream.run(SiftDescribeKernel{levels, chosen, orientations.data<SiftOrientation>()});
}

}  // namespace

Features findSift(Stream& stream, const Image& grey, size_t count, const ImageView& region, float contrast) {
  SiftLevels levels;
  Buffer pyramid;
  const auto detect = [&](const CandidateList& list) {
    pyramid = {};
    pyramid = detectSiftCandidates(stream, grey,
                                   {.list = list, .leastHeight = contrast / kSiftLayers * 65535}, levels);
  };
  const auto describe = [&](const ChosenCandidates& chosen) {
    describeSiftCandidates(stream, levels, chosen);
  };
  return strongestFeatures(stream, grey.shape(), count, region,
                           {kSiftLength, kSiftMaxAngles, detect, describe});
}

}  // namespace warpix
