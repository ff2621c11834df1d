#include "vision/registration/locate.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/pixel_search.hpp"
#include "vision/registration/simulated_views.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// A model with fewer inliers is weak, unless the pixels bear it out.
constexpr size_t kFirmInliers = 20;
/// With this many SIFT inliers, a model needs no second look.
constexpr size_t kAmpleInliers = 300;
/// Patches that fix a shift this well, in pixels, hold a homography's corners to about a tenth of one.
constexpr double kPreciseShift = 0.015;
/// An image with this many SIFT features has all the contrast that it needs.
constexpr size_t kAmpleFeatures = 1000;
/// A match that moves less, in pixels, may be on the sensor.
constexpr double kStillMatch = 0.5;
/// A refinement on all pixels replaces a model if it moves it this far, and keeps this share of its inliers.
constexpr double kWorthwhileMove = 0.03;
constexpr double kSharedInliers = 0.7;

/// The ways to locate one shot on another. Each gives a Registration, with a model or with the reason for none.
class Locator {
 public:
  Locator(Stream& stream, const Shot& input, const Shot& reference, const RegistrationOptions& options)
      : stream_(stream), input_(input), reference_(reference), options_(options), fitting_(options.fit) {
    fitting_.matchedInImages = true;
    //FIT
  }

  bool hasImages() const { return input_.image() != nullptr && reference_.image() != nullptr; }

  Registration byFeatures(FeatureMethod method) {
    const Features& from = input_.features(stream_, method);
    const Features& to = reference_.features(stream_, method);
    checkComparable(from, to);
    Registration result = fromMatches(matchesOf(from, to), methodName(method));
    if (from.keypoints.empty()) result.fit.problem = "the image has no features";
    if (to.keypoints.empty()) result.fit.problem = "the reference has no features";
    return result;
  }

  Registration byStretchedFeatures() {
    if (hasContrast()) return {};
    return fromMatches(matchesOf(stretched(input_), stretched(reference_)), "stretched");
  }

  Registration byTilts() {
    if (fitting_.model < MotionModel::Affine) return {};
    const auto viewsOf = [&](const Shot& shot) {
      std::vector views = {hasContrast() ? &shot.features(stream_, FeatureMethod::Sift) : &stretched(shot)};
      for (const Features& view : shot.derived<TiltedFeatures>(stream_).views) views.push_back(&view);
      return views;
    };
    // Several views find the same match, which is then no further evidence.
    std::set<std::array<int, 4>> seen;
    const auto cell = [](double position) { return int(position / 4); };
    std::vector<PointPair> pairs;
    const std::vector<const Features*> inputs = viewsOf(input_), references = viewsOf(reference_);
    Registration result;
    // One tilt is mostly enough, and costs half as much.
    for (const int tilts : {1, 2}) {
      for (size_t from = 0; from < inputs.size(); ++from) {
        for (size_t to = 0; to < references.size(); ++to) {
          if (int(from != 0) + int(to != 0) != tilts) continue;
          for (const PointPair& pair : matchesOf(*inputs[from], *references[to])) {
            if (seen.insert({cell(pair.from.x), cell(pair.from.y), cell(pair.to.x), cell(pair.to.y)}).second)
              pairs.push_back(pair);
          }
        }
      }
      result = fromMatches(pairs, "tilts");
      if (result.fit.matrix && !weak_) break;
    }
    return result;
  }

  Registration byStars() {
    //STARS
    return {};
  }

  Registration byPixels() {
    const std::optional<DenseFit>& dense = foundOnPixels();
    if (!dense) return {.fit = {.problem = "under no shift do the pixels agree throughout, by more than chance"}};
    Registration result{dense->cells, measureFit(dense->cells, dense->matrix, fitting_.threshold), "pixels"};
    if (3 * dense->cornerError > fitting_.threshold)
      return refused(result.pairs, "the pixels are too smooth or noisy to fix the map within --threshold");
    if (result.fit.inlierCount < fitting_.minInliers) {
      return refused(result.pairs, fmt::format("the best fit has {}, fewer than --min-inliers",
                                               counted(result.fit.inlierCount, "inlier")));
    }
    return result;
  }

  /// The first firm model of the ways in turn, or else the best weak one, or else the first reason for none.
  Registration byAnything() {
    Registration best = byFeatures(FeatureMethod::Sift);
    for (const auto way : {&Locator::byStretchedFeatures, &Locator::byStars, &Locator::byPixels, &Locator::byTilts}) {
      if (best.fit.matrix && !weak_) break;
      weak_ = false;
      Registration next = (this->*way)();
      if (!next.fit.matrix) weak_ = true;
      else if (!weak_ || next.fit.inlierCount > best.fit.inlierCount) best = std::move(next);
    }
    return best;
  }

 private:
  static Registration refused(std::vector<PointPair> pairs, std::string problem) {
    Fit fit{.problem = std::move(problem), .inlierMask = std::vector<uint8_t>(pairs.size())};
    return {std::move(pairs), std::move(fit)};
  }

  bool hasContrast() {
    return std::min(input_.features(stream_, FeatureMethod::Sift).keypoints.size(),
                    reference_.features(stream_, FeatureMethod::Sift).keypoints.size()) >= kAmpleFeatures;
  }

  const Features& stretched(const Shot& shot) { return shot.derived<StretchedFeatures>(stream_).features; }

  std::vector<PointPair> matchesOf(const Features& from, const Features& to) {
    return pointsOf(from, to, matchDescriptors(stream_, {stream_, from.descriptors}, {stream_, to.descriptors},
                                               {defaultMetric(to.method)}));
  }

  const PixelSearch& pixels() {
    if (!pixels_) {
      pixels_.emplace(PyramidPair{input_.derived<LumaPyramid>(stream_), reference_.derived<LumaPyramid>(stream_)},
                      fitting_.model);
    }
    return pixels_.value();
  }

  const std::optional<DenseFit>& foundOnPixels() {
    if (!std::exchange(searched_, true)) found_ = pixels().find();
    return found_;
  }

  Registration fromMatches(std::vector<PointPair> pairs, std::string_view name) {
    Fit fit = fitModel(stream_, pairs, fitting_);
    if (!fit.matrix) return {std::move(pairs), std::move(fit)};
    if (!hasImages()) return {std::move(pairs), std::move(fit), name};
    PatchSupport patches;
    const auto refined = [&] {
      return options_.refines ? refineOnPixels(stream_, input_.imageOn(stream_), reference_.imageOn(stream_),
                                               pairs, fit, fitting_, &patches)
                              : fit;
    };
    fit = refined();
    const bool ample = name == "sift" && fit.inlierCount >= kAmpleInliers;
    if (getenv("AD")) fprintf(stderr, "%s inliers %zu of %zu, patches %zu of %zu err %.4f\n", name.data(), fit.inlierCount, pairs.size(), patches.close, patches.usable, patches.shiftError);
    if (!ample && 10 * patches.close <= 9 * patches.usable && followsTheSensor(pairs, fit)) {
      const auto stays = [&](const PointPair& pair) { return squaredDistance(pair.from, pair.to) < 4; };
      if (std::erase_if(pairs, stays) != 0) {
        Registration rest = fromMatches(pairs, name);
        if (rest.fit.matrix) return rest;
      }
      return refused(std::move(pairs), "all that matches stays fixed on the sensor, and the scene does not");
    }
    if (options_.search == SearchMethod::Auto && options_.refines && !ample) {
      const bool precise = patches.shiftError < kPreciseShift;
      weak_ = !precise && !refineDensely(pairs, fit) && fit.inlierCount < kFirmInliers;
    }
    return {std::move(pairs), std::move(fit), name};
  }

  /// Whether a model stands still only because dust or hot pixels do.
  bool followsTheSensor(const std::vector<PointPair>& pairs, const Fit& fit) {
    if (2 * measureFit(pairs, {}, kStillMatch).inlierCount < fit.inlierCount) return false;
    const std::optional<DenseFit>& dense = foundOnPixels();
    if (!dense) return pixels().onlyAPatternStays();
    return greatestDistance(dense->matrix, fit.matrix.value(), dense->cells) > 1 + 3 * dense->cornerError &&
           greatestDistance(dense->matrix, {}, dense->cells) > 1;
  }

  /// Whether the pixels as a whole bear out the model, which may then change.
  bool refineDensely(const std::vector<PointPair>& pairs, Fit& fit) {
    const std::optional<DenseFit> dense = pixels().refine(fit.matrix.value());
    if (!dense) return false;
    Fit result = measureFit(pairs, dense->matrix, fitting_.threshold);
    if (double(result.inlierCount) < kSharedInliers * double(fit.inlierCount) ||
        result.inlierCount < fitting_.minInliers)
      return false;
    if (greatestDistance(dense->matrix, fit.matrix.value(), dense->cells) > kWorthwhileMove) fit = std::move(result);
    return true;
  }

  Stream& stream_;
  const Shot& input_;
  const Shot& reference_;
  const RegistrationOptions& options_;
  FitOptions fitting_;
  /// Of the model that was found last.
  bool weak_ = false;
  std::optional<PixelSearch> pixels_;
  bool searched_ = false;
  std::optional<DenseFit> found_;
};

}  // namespace

std::optional<FeatureMethod> firstFeatures(const Shot& reference, SearchMethod search) {
  if (search == SearchMethod::Stars || search == SearchMethod::Pixels) return std::nullopt;
  const FeatureMethod asked = search == SearchMethod::Orb ? FeatureMethod::Orb : FeatureMethod::Sift;
  return reference.stored() != nullptr ? reference.stored()->method.value_or(asked) : asked;
}

Registration locate(Stream& stream, const Shot& input, const Shot& reference,
                    const RegistrationOptions& options) {
  Locator locator(stream, input, reference, options);
  if (options.search == SearchMethod::Auto && locator.hasImages()) return locator.byAnything();
  if (const auto method = firstFeatures(reference, options.search)) return locator.byFeatures(*method);
  if (!locator.hasImages()) throw Error("--features stars and pixels need images, and not files of features");
  return options.search == SearchMethod::Stars ? locator.byStars() : locator.byPixels();
}

}  // namespace warpix
