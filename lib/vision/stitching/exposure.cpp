#include "vision/stitching/exposure.hpp"

#include <algorithm>

#include "kernels/common/elementary.hpp"
#include "vision/stitching/areas.hpp"
#include "vision/stitching/sparse_system.hpp"

namespace warpix::stitching {
namespace {

using fusion::Vignetting;

// The limits in this file are chosen values.
constexpr double kPatchesPerOverlap = 200;
/// A patch is the mean of so many samples each way.
constexpr int kPatchSamples = 6;
constexpr int kExposureSteps = 5;
/// A patch whose ratio is further off than this counts less and less.
constexpr double kUsualRatioError = 0.03;
/// Against the weight of a patch, which is at most 1. They settle what the overlaps leave open.
constexpr double kGainPrior = 1e-4;
constexpr double kVignettingPrior = 0.02;

/// A small area that the two images of a link show.
struct SharedPatch {
  /// Of its distance from each one's centre.
  float squares[2];
  /// Dark patches have noisy ratios.
  float weight;
  /// For each channel, its mean in each.
  std::vector<std::array<float, 2>> levels;
};

float squareAt(Size size, Point point) {
  const double u = (2 * point.x + 1) / size.width - 1, v = (2 * point.y + 1) / size.height - 1;
  return float(widenessOf(size) * u * u + (1 - widenessOf(size)) * v * v);
}

/// Adds the pixel nearest to a point to `sums`. False if there is none, or it is empty or saturated.
bool addPixel(const Image& image, Point point, std::span<double> sums) {
  const double x = std::floor(point.x + 0.5), y = std::floor(point.y + 0.5);
  if (!(x >= 0 && y >= 0 && x < image.width() && y < image.height())) return false;
  return withSampleType(image.type(), [&]<class T>(T) {
    const fusion::Frame<T> frame{image.view(), Empties::of(image.shape(), true)};
    for (size_t c = 0; c < sums.size(); ++c) {
      const float value = frame(int(x), int(y), int(c));
      if (!(value < (std::is_same_v<T, float> ? INFINITY : 0.99F))) return false;
      sums[c] += value;
    }
    return true;
  });
}

std::vector<SharedPatch> sharedPatches(const Image& first, const Image& second, const Matrix3& back) {
  const Box box = Box::around(overlapOn(sizeOf(first), reversed(back), sizeOf(second)));
  const int side = std::max(kPatchSamples, int(std::sqrt(box.area() / kPatchesPerOverlap)));
  const int spacing = std::min(side / kPatchSamples, 3), colours = first.shape().colourChannels();
  std::vector<SharedPatch> patches;
  double brightness = 0;
  for (int top = box.top; top < box.bottom(); top += side) {
    for (int left = box.left; left < box.right(); left += side) {
      std::vector<double> a(colours), b(colours);
      bool usable = true;
      for (int i = 0; i < kPatchSamples * kPatchSamples && usable; ++i) {
        const int column = i % kPatchSamples, row = i / kPatchSamples;
        const Point at{double(left + column * spacing), double(top + row * spacing)};
        usable = addPixel(first, back.apply(at), a) && addPixel(second, at, b);
      }
      if (!usable || !(std::ranges::min(a) > 0 && std::ranges::min(b) > 0)) continue;
      const double toCentre = spacing * (kPatchSamples - 1) / 2.0;
      const Point centre{left + toCentre, top + toCentre};
      SharedPatch patch{{squareAt(sizeOf(first), back.apply(centre)), squareAt(sizeOf(second), centre)},
                        float(std::ranges::min(b))};
      constexpr double kCount = kPatchSamples * kPatchSamples;
      for (int c = 0; c < colours; ++c) patch.levels.push_back({float(a[c] / kCount), float(b[c] / kCount)});
      brightness += patch.weight;
      patches.push_back(std::move(patch));
    }
  }
  for (SharedPatch& patch : patches) {
    const double share = std::min(1.0, patch.weight * double(patches.size()) / brightness);
    patch.weight = float(share * share);
  }
  return patches;
}

/// Iteratively reweighted least squares on the logarithms.
class ExposureFit {
 public:
  ExposureFit(size_t images, std::span<const Link> links, std::span<const std::vector<SharedPatch>> patches,
              float shoulder)
      : links_(links), patches_(patches), shoulder_(shoulder), logGains_(images) {
    // The first step knows no gain, and so no outlier.
    for (int step = 0; step < kExposureSteps; ++step) improve({}, step == 0 ? 10 : kUsualRatioError);
  }

  /// With no channel, it fits the mean of all, and the vignetting too.
  void improve(std::optional<int> channel, double usualError) {
    const int terms = channel ? 0 : Vignetting::kTerms;
    cost_ = 0;
    SparseSystem system(logGains_.size(), links_, 1, terms);
    for (int image = 0; image < int(logGains_.size()); ++image)
      system.pull(system.unknownOf(image, 0), -logGains_[image], kGainPrior);
    for (int k = 0; k < terms; ++k)
      system.pull(system.sharedUnknown(k), -vignetting_.terms[k], kVignettingPrior);
    for (size_t i = 0; i < links_.size(); ++i) {
      const Link& link = links_[i];
      std::vector unknowns = {system.unknownOf(link.first, 0), system.unknownOf(link.second, 0)};
      for (int k = 0; k < terms; ++k) unknowns.push_back(system.sharedUnknown(k));
      for (const auto& [squares, weight, levels] : patches_[i]) {
        Point level;
        for (int c = channel.value_or(0); c < (channel ? *channel + 1 : int(levels.size())); ++c) {
          const double count = channel ? 1 : double(levels.size());
          level = {level.x + levels[c][0] / count, level.y + levels[c][1] / count};
        }
        // A gain multiplies level / headroom, and changes the level itself by the headroom's share of that.
        const Point headroom{1 - shoulder_ * level.x, 1 - shoulder_ * level.y};
        const double ratio = logarithm(level.y * headroom.x / (level.x * headroom.y));
        const double a = vignetting_.at(squares[0]), b = vignetting_.at(squares[1]);
        const double error = ratio + logGains_[link.second] - logGains_[link.first] + logarithm(b / a);
        std::array<double, 2 + Vignetting::kTerms> factors = {1, -1};
        Point powers{1 / a, 1 / b};
        for (int k = 0; k < terms; ++k) {
          powers = {powers.x * squares[0], powers.y * squares[1]};
          factors[2 + k] = powers.x - powers.y;
        }
        const double effect = headroom.x * headroom.y,
                     excess = 1 + effect * error * error / (usualError * usualError);
        system.add(unknowns, factors, error, weight * effect / excess);
        cost_ += weight * logarithm(excess);
      }
    }
    const std::vector<double> change = system.solve();
    Vignetting next = vignetting_;
    for (int k = 0; k < terms; ++k) next.terms[k] += float(change[system.sharedUnknown(k)]);
    if (isPlausible(next)) vignetting_ = next;
    for (int image = 0; image < int(logGains_.size()); ++image)
      logGains_[image] += change[system.unknownOf(image, 0)];
  }

  /// Before the last step.
  double cost() const { return cost_; }
  float shoulder() const { return shoulder_; }
  const std::vector<double>& logGains() const { return logGains_; }
  const Vignetting& vignetting() const { return vignetting_; }

 private:
  static bool isPlausible(const Vignetting& vignetting) {
    for (int i = 1; i <= 16; ++i) {
      if (const float factor = vignetting.at(float(i) / 16); !(factor > 0.5F && factor < 8)) return false;
    }
    return true;
  }

  std::span<const Link> links_;
  std::span<const std::vector<SharedPatch>> patches_;
  float shoulder_;
  double cost_ = 0;
  std::vector<double> logGains_;
  Vignetting vignetting_;
};

/// The level that nearly all of an image stays below once it is evened out. What was saturated does not
/// count.
float highlightOf(const Image& image, std::span<const float> gains, const Vignetting& vignetting) {
  constexpr int kSamples = 48;
  std::vector<float> levels = {0};
  std::vector<double> pixel(gains.size());
  for (int row = 0; row < kSamples; ++row) {
    for (int column = 0; column < kSamples; ++column) {
      const Point at{(image.width() - 1.0) * column / (kSamples - 1),
                     (image.height() - 1.0) * row / (kSamples - 1)};
      std::ranges::fill(pixel, 0.0);
      if (!addPixel(image, at, pixel)) continue;
      std::ranges::transform(pixel, gains, pixel.begin(), std::multiplies());
      levels.push_back(float(std::ranges::max(pixel)) * vignetting.at(squareAt(sizeOf(image), at)));
    }
  }
  const auto chosen = levels.end() - 1 - std::ssize(levels) / 200;
  std::ranges::nth_element(levels, chosen);
  return *chosen;
}

void preventClipping(Workers& workers, Views views, const Poses& poses, Exposure& exposure) {
  std::vector<float> highlights(views.size());
  workers.forEach(views.size(), 0, [&](Stream&, size_t i) {
    if (poses[i]) highlights[i] = highlightOf(views[i]->image, exposure.gains[i], exposure.vignetting);
  });
  const float excess = std::max(1.0F, std::ranges::max(highlights));
  for (std::vector<float>& gains : exposure.gains) {
    for (float& gain : gains) gain /= excess;
  }
}

}  // namespace

Exposure Exposure::unchanged(Views views) {
  return {{views.size(), std::vector<float>(views[0]->image.shape().colourChannels(), 1)}};
}

Exposure evenExposure(Workers& workers, Views views, const Layout& layout, bool keepsAnchor) {
  std::vector<std::vector<SharedPatch>> patches(layout.links.size());
  workers.forEach(patches.size(), 0, [&](Stream&, size_t i) {
    const Link& link = layout.links[i];
    if (!layout.poses[link.first]) return;
    const Matrix3 back = reversed(layout.poses[link.first].value()) * layout.poses[link.second].value();
    patches[i] = sharedPatches(views[link.first]->image, views[link.second]->image, back);
  });
  const bool hasWhite = views[0]->image.type() != SampleType::F32;
  ExposureFit shared(views.size(), layout.links, patches, 0);
  if (hasWhite) {
    ExposureFit curved(views.size(), layout.links, patches, 1);
    if (curved.cost() < 0.9 * shared.cost()) shared = std::move(curved);
  }
  Exposure exposure = Exposure::unchanged(views);
  exposure.vignetting = shared.vignetting();
  exposure.shoulder = shared.shoulder();
  for (int c = 0; c < int(exposure.gains[0].size()); ++c) {
    ExposureFit own = shared;
    for (const double usualError : {3 * kUsualRatioError, kUsualRatioError}) own.improve(c, usualError);
    const double kept = keepsAnchor ? own.logGains()[layout.anchor] : 0;
    for (size_t image = 0; image < views.size(); ++image)
      exposure.gains[image][c] = float(exponential(own.logGains()[image] - kept));
  }
  if (hasWhite && exposure.shoulder == 0 && !keepsAnchor)
    preventClipping(workers, views, layout.poses, exposure);
  return exposure;
}

}  // namespace warpix::stitching
