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

/// The Gaussians on which descriptors are computed. The other half of each octave is freed once it has been
/// searched.
class SiftPyramid {
 public:
  /// Adds the candidates to the list of `search`, which lacks all that depends on the octave.
  SiftPyramid(Stream& stream, const Image& grey, const SiftDetectKernel& search) {
    for (Size size = {2 * grey.width(), 2 * grey.height()};
         std::min(size.width, size.height) >= kSiftSmallestSide &&
         sizes_.size() < kSiftMaxLevels / kSiftLayers;
         size = {(size.width + 1) / 2, (size.height + 1) / 2})
      sizes_.push_back(size);
    if (sizes_.empty()) return;
    const LevelImages bases(stream, sizes_, SampleType::U16);
    // The first octave has three quarters of all pixels. The others reuse the memory that it frees.
    const LevelImages& first = kept_[0] = {stream, std::span(sizes_).first(1), SampleType::U16, kSiftLayers};
    scaleLevel(stream, grey.view(), first[0], kOrigin, kFirstStep);
    stream.run(blurOfGaussian(0).of(first[0], bases[0]));
    searchOctaves(stream, 0, 1, bases, first, search);
    if (sizes_.size() == 1) return;
    kept_[1] = {stream, std::span(sizes_).subspan(1), SampleType::U16, kSiftLayers};
    searchOctaves(stream, 1, sizes_.size() - 1, bases, kept_[1], search);
  }

  const SiftLevels& levels() const { return levels_; }

 private:
  /// The first octave doubles the image.
  static constexpr float kOrigin = -0.25F;
  static constexpr float kFirstStep = 0.5F;
  static constexpr int kLastGaussians = kSiftGaussians - 1 - kSiftLayers;

  /// An octave needs only the kept Gaussians of the one before it, so the rest is done for all at once.
  void searchOctaves(Stream& stream, size_t first, size_t count, const LevelImages& bases,
                     const LevelImages& kept, const SiftDetectKernel& search) {
    const LevelImages last(stream, std::span(sizes_).subspan(first, count), SampleType::U16, kLastGaussians);
    std::vector<BlurLevelKernel> lastBlurs[kLastGaussians];
    std::vector<SiftDetectKernel> searches(count, search);
    for (size_t i = 0, octave = first; i < count; ++i, ++octave) {
      SiftDetectKernel& kernel = searches[i];
      kernel.octave = {bases[octave], kOrigin, std::ldexp(kFirstStep, int(octave))};
      kernel.firstLevel = int(octave) * kSiftLayers;
      BlurChainKernel chain;
      ImageView source = bases[octave];
      kernel.gaussians[0] = source.row<uint16_t>(0);
      for (int index = 1; index < kSiftGaussians; ++index) {
        const int beyond = index - 1 - kSiftLayers;
        const ImageView& target =
            beyond < 0 ? kept[i * kSiftLayers + index - 1] : last[i * kLastGaussians + beyond];
        const bool givesBase = index == kSiftLayers && octave + 1 < sizes_.size();
        const BlurLevelKernel blur =
            blurOfGaussian(index).of(source, target, givesBase ? bases[octave + 1] : ImageView());
        if (beyond < 0) {
          chain.blurs[index - 1] = blur;
          levels_.levels[kernel.firstLevel + index - 1] = {target, kOrigin, kernel.octave.step};
        } else {
          lastBlurs[beyond].push_back(blur);
        }
        kernel.gaussians[index] = target.row<uint16_t>(0);
        source = target;
      }
      stream.run(chain);
    }
    for (const std::vector<BlurLevelKernel>& blurs : lastBlurs) runBatch(stream, blurs);
    runBatch(stream, searches);
  }

  std::vector<Size> sizes_;
  /// Of the first octave, and of the others.
  LevelImages kept_[2];
  SiftLevels levels_;
};

void describeSiftCandidates(Stream& stream, const SiftLevels& levels, const ChosenCandidates& chosen) {
  const Buffer angles = stream.array<SiftAngles>(chosen.room);
  const Buffer orientations = stream.array<SiftOrientation>(chosen.limit);
  stream.run(SiftAnglesKernel{levels, chosen, angles.data<SiftAngles>()});
  stream.run(SiftKeypointsKernel{chosen, angles.data<SiftAngles>(), orientations.data<SiftOrientation>()});
  stream.run(SiftDescribeKernel{levels, chosen, orientations.data<SiftOrientation>()});
}

}  // namespace

Features findSift(Stream& stream, const Image& grey, size_t count, const ImageView& region, float contrast) {
  std::unique_ptr<SiftPyramid> pyramid;
  const auto detect = [&](const CandidateList& list) {
    pyramid.reset();
    pyramid = std::make_unique<SiftPyramid>(
        stream, grey, SiftDetectKernel{.list = list, .leastHeight = contrast / kSiftLayers * 65535});
  };
  const auto describe = [&](const ChosenCandidates& chosen) {
    describeSiftCandidates(stream, pyramid->levels(), chosen);
  };
  return strongestFeatures(stream, grey.shape(), count, region,
                           {kSiftLength, kSiftMaxAngles, detect, describe});
}

}  // namespace warpix
