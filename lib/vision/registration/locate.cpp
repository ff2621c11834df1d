#include "vision/registration/locate.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "vision/estimation/overlay.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/field_stop.hpp"
#include "vision/registration/fitted_matches.hpp"
#include "vision/registration/pixel_search.hpp"
#include "vision/registration/simulated_views.hpp"
#include "vision/stars/star_matching.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// A model with fewer inliers is weak, unless the pixels bear it out.
constexpr size_t kFirmInliers = 20;
constexpr size_t kFirmSimulatedInliers = 50;
/// With this many SIFT inliers, a model needs no second look.
constexpr size_t kAmpleInliers = 300;
/// Patches that fix a shift this well, in pixels, hold a homography's corners to about a tenth of one.
constexpr double kPreciseShift = 0.008;
/// An image with this many SIFT features has all the contrast that it needs.
constexpr size_t kAmpleFeatures = 1000;
/// Features have one size if four fifths are under this many times the median. Photographs give 1.6 and more.
constexpr float kEvenSizes = 1.3F;
/// Fewer features do not tell.
constexpr size_t kFewFeatures = 50;
/// The least standard deviation of a sky's stars, as a share of the shorter side. An even field has 0.29.
constexpr double kSkySpread = 0.15;
/// A refinement on all pixels replaces a model if it moves it this far.
constexpr double kWorthwhileMove = 0.03;
/// It needs fewer parameters than the patches' fit, so its shift may be this many times less precise.
constexpr double kDenseAllowance = 4;
/// Matches have moved if they did by this many pixels, and by this much against their noise.
constexpr double kLeastHeldMove = 0.15;
constexpr double kHeldChiSquare = 30;

constexpr const char* kOnlyAPattern =
    "only a pattern on the sensor or a logo matches, and the scene does not";

struct StarsOfShot {
  StarsOfShot(Stream& stream, const Shot& shot) : field(findStars(stream, shot.imageOn(stream))) {}

  StarField field;
};

/// What one way of searching gave: a model, or the reason for none.
struct Attempt {
  std::vector<PointPair> pairs;
  Fit fit;
  std::string_view name;
  /// The model rests on few matches, and another way may do better.
  bool weak = false;

  bool settles() const { return fit.matrix && !weak; }
};

Attempt refusal(std::vector<PointPair> pairs, std::string problem) {
  Fit fit{.problem = std::move(problem), .inlierMask = std::vector<uint8_t>(pairs.size())};
  return {std::move(pairs), std::move(fit)};
}

/// Of the inliers of `fit`, under `map`.
double meanSquaredMove(const std::vector<PointPair>& pairs, const Fit& fit, const Matrix3& map) {
  double sum = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (fit.inlierMask[i] != 0) sum += squaredDistance(map.apply(pairs[i].from), pairs[i].from);
  }
  return sum / double(fit.inlierCount);
}

/// Whether the model does, or most of its matches.
bool staysInPlace(const std::vector<PointPair>& pairs, const Fit& fit) {
  return meanSquaredMove(pairs, fit, fit.matrix.value()) < kStillMatch * kStillMatch ||
         2 * measureFit(pairs, {}, kStillMatch).inlierCount >= fit.inlierCount;
}

/// The ways to locate one shot on another.
class Locator {
 public:
  Locator(Stream& stream, const Shot& input, const Shot& reference, const RegistrationOptions& options,
          const ReferenceCache* cache)
      : stream_(stream),
        input_(input),
        reference_(reference),
        cache_(cache),
        options_(options),
        fitting_(options.fit) {
    fitting_.matchedInImages = true;
    fitting_.input = {input.size(), input.image() != nullptr ? &input.imageOn(stream) : nullptr};
    fitting_.reference = {reference.size(),
                          reference.image() != nullptr ? &reference.imageOn(stream) : nullptr,
                          cache != nullptr ? &cache->levels : nullptr};
  }

  bool hasImages() const { return input_.image() != nullptr && reference_.image() != nullptr; }

  /// For fitAndRefine. Patches would cling to the rim of a field stop, which the refinement on all pixels
  /// leaves out, so matches within one are fitted here.
  FittedMatches toFit(std::vector<PointPair> pairs) {
    if (!hasFieldStop()) return {std::move(pairs), &fitting_};
    Fit fit = fitInField(pairs);
    return {std::move(pairs), nullptr, std::move(fit)};
  }

  /// `matches` are of this method's features.
  Attempt byFeatures(FeatureMethod method, FittedMatches matches) {
    Attempt result = judged(std::move(matches), methodName(method));
    if (input_.features(stream_, method).keypoints.empty()) result.fit.problem = "the image has no features";
    if (reference_.features(stream_, method).keypoints.empty())
      result.fit.problem = "the reference has no features";
    return result;
  }

  Attempt byStretchedFeatures() {
    if (hasContrast()) return {};
    return fromMatches(matchesOf(stretched(input_), stretched(reference_)), "stretched");
  }

  Attempt byTilts() {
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
    Attempt result;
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
      if (result.settles()) break;
    }
    return result;
  }

  Attempt byStars() {
    const auto& [pairs, fit] = foundInStars();
    if (!fit.matrix) return {pairs, fit};
    // The strokes of a date stamp pass for stars, and so do hot pixels on a scene that has none.
    if (followsAMark(pairs, fit) ||
        (options_.search == SearchMethod::Auto && staysInPlace(pairs, fit) && pixelsMovePast(fit)))
      return refusal(pairs, kOnlyAPattern);
    return {pairs, fit, "stars"};
  }

  Attempt byPixels() {
    const std::optional<DenseFit>& dense = foundOnPixels();
    if (!dense) return refusal({}, "no shift makes the pixels agree throughout, by more than chance");
    Attempt result{dense->cells, measureFit(dense->cells, dense->matrix, fitting_.threshold), "pixels"};
    if (!isDetermined(*dense))
      return refusal(result.pairs, "the pixels are too smooth or noisy to fix the map within --threshold");
    if (starsMovePast(result.pairs, result.fit)) return refusal(result.pairs, kOnlyAPattern);
    if (result.fit.inlierCount < fitting_.minInliers) {
      return refusal(result.pairs, fmt::format("the best fit has {}, fewer than --min-inliers",
                                               counted(result.fit.inlierCount, "inlier")));
    }
    return result;
  }

  /// The first firm model of the ways in turn, or else `best`, which SIFT gave.
  Attempt byAnything(Attempt best) {
    for (const auto way :
         {&Locator::byStretchedFeatures, &Locator::byStars, &Locator::byPixels, &Locator::byTilts}) {
      if (best.settles()) break;
      Attempt next = (this->*way)();
      if (next.settles()) best = std::move(next);
    }
    if (!best.fit.matrix) best.fit.problem += "; the other ways of --features auto found nothing either";
    return best;
  }

 private:
  bool isDetermined(const DenseFit& dense) const { return 2 * dense.cornerError <= fitting_.threshold; }

  bool hasContrast() {
    return std::min(input_.features(stream_, FeatureMethod::Sift).keypoints.size(),
                    reference_.features(stream_, FeatureMethod::Sift).keypoints.size()) >= kAmpleFeatures;
  }

  const Features& stretched(const Shot& shot) { return shot.derived<StretchedFeatures>(stream_).features; }

  std::vector<PointPair> matchesOf(const Features& from, const Features& to) {
    const DeviceDescriptors descriptors(stream_, from.descriptors);
    return std::move(matchedPoints(stream_, std::array{&from}, {&descriptors, 1}, to, cache_).front());
  }

  PyramidPair pyramids() {
    return {input_.derived<LumaPyramid>(stream_), reference_.derived<LumaPyramid>(stream_)};
  }

  const PixelSearch& pixels() { return pixels_ ? *pixels_ : pixels_.emplace(pyramids(), fitting_.model); }

  const std::optional<DenseFit>& foundOnPixels() {
    if (!std::exchange(searched_, true)) found_ = pixels().find();
    return found_;
  }

  bool hasFieldStop() {
    if (!stopped_) {
      stopped_ = hasImages() && input_.size() == reference_.size() &&
                 reference_.derived<FieldStopHint>(stream_).likely && pixels().hasFieldStop();
    }
    return *stopped_;
  }

  /// A round rim matches itself at any turn, so matches on it have no say.
  Fit fitInField(const std::vector<PointPair>& pairs) {
    std::vector<PointPair> inside = pairs;
    std::erase_if(inside, [&](const PointPair& pair) {
      return !pixels().isInField(pair.from) || !pixels().isInField(pair.to);
    });
    const Fit fit = fitModel(stream_, inside, fitting_);
    return fit.matrix ? measureFit(pairs, *fit.matrix, fitting_.threshold) : refusal(pairs, fit.problem).fit;
  }

  Attempt fromMatches(std::vector<PointPair> pairs, std::string_view name) {
    FittedMatches matches = toFit(std::move(pairs));
    fitAndRefine(stream_, {&matches, 1}, options_.refines);
    return judged(std::move(matches), name);
  }

  Attempt judged(FittedMatches matches, std::string_view name) {
    std::vector<PointPair>& pairs = matches.pairs;
    Fit& fit = matches.fit;
    if (!fit.matrix || !hasImages()) return {std::move(pairs), std::move(fit), name};
    const bool stopped = hasFieldStop();
    const PatchSupport patches = matches.refined ? matches.refined->support : PatchSupport();
    if (matches.refined) takeRefinement(pairs, fit, std::move(matches.refined->fit));
    const bool plain = name == "sift";
    const bool ample = plain && fit.inlierCount >= kAmpleInliers;
    const bool mostlyAgrees = 10 * patches.close > 9 * patches.usable;
    const bool maybeTheSensor = !mostlyAgrees && staysInPlace(pairs, fit) && (!ample || isSpeckled());
    if (starsMovePast(pairs, fit) || (maybeTheSensor && pixelsMovePast(fit)) ||
        (!mostlyAgrees && followsAMark(pairs, fit)))
      return fromOutliers(std::move(pairs), fit, name);

    const bool doubted = options_.search == SearchMethod::Auto && !ample &&
                         (plain ? options_.refines && patches.shiftError > kPreciseShift
                                : name == "stretched" || patches.shiftError > kPreciseShift);
    const bool confirmedInField = stopped && options_.refines && refineDensely(pairs, fit);
    if (!doubted || confirmedInField) return {std::move(pairs), std::move(fit), name};
    const bool few = fit.inlierCount < (plain ? kFirmInliers : kFirmSimulatedInliers);
    // Under parallax or a change of tone, the patches' fit is the more precise, and stays.
    const double toBeat = plain && !few ? kDenseAllowance * patches.shiftError : HUGE_VAL;
    const bool confirmed = options_.refines && !stopped &&
                           (few || name == "stretched" || isNearlyAShift(pairs, fit)) &&
                           refineDensely(pairs, fit, toBeat);
    // Tilted views repeat the matches of a smooth picture, so their number alone says little.
    const bool vague = options_.refines && name == "tilts" && patches.shiftError > 4 * kPreciseShift;
    const bool weak = (few || vague) && !confirmed && patches.shiftError > 2 * kPreciseShift;
    // Each further way is a further chance of a wrong model, so only the first may give a weak one.
    if (weak && !plain) return refusal(std::move(pairs), "the pixels do not bear out the matches");
    return {std::move(pairs), std::move(fit), name, weak};
  }

  /// The scene's model, where `pattern` is that of something in front of it.
  Attempt fromOutliers(std::vector<PointPair> pairs, const Fit& pattern, std::string_view name) {
    std::vector<PointPair> others;
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (pattern.inlierMask[i] == 0) others.push_back(pairs[i]);
    }
    const Attempt scene = fromMatches(std::move(others), name);
    if (!scene.fit.matrix) return refusal(std::move(pairs), kOnlyAPattern);
    Fit fit = measureFit(pairs, *scene.fit.matrix, fitting_.threshold);
    return {std::move(pairs), std::move(fit), name, scene.weak};
  }

  /// Hot pixels and dust can pull the patches to a standstill, away from matches that moved a little.
  void takeRefinement(const std::vector<PointPair>& pairs, Fit& fit, Fit refined) {
    const double moved = meanSquaredMove(pairs, fit, fit.matrix.value());
    const bool heldBack = moved > kLeastHeldMove * kLeastHeldMove &&
                          moved * double(fit.inlierCount) > kHeldChiSquare * fit.rmse * fit.rmse &&
                          4 * meanSquaredMove(pairs, fit, refined.matrix.value()) < moved;
    if (heldBack) {
      refineDensely(pairs, fit);
    } else {
      fit = std::move(refined);
    }
  }

  /// Such a model is far more precise if the pixels show that it is one.
  bool isNearlyAShift(const std::vector<PointPair>& pairs, const Fit& fit) const {
    const PointPair& inlier = pairs[std::ranges::find(fit.inlierMask, 1) - fit.inlierMask.begin()];
    const Point to = fit.matrix.value().apply(inlier.from);
    const Matrix3 shift = Matrix3::shift(to.x - inlier.from.x, to.y - inlier.from.y);
    return 10 * measureFit(pairs, shift, fitting_.threshold).inlierCount >= 9 * fit.inlierCount;
  }

  /// Whether nearly all SIFT features have one size, as hot pixels do, where a scene has features of every
  /// size.
  bool isSpeckled() {
    std::vector<float> sizes;
    for (const Keypoint& keypoint : input_.features(stream_, FeatureMethod::Sift).keypoints)
      sizes.push_back(keypoint.size);
    std::ranges::sort(sizes);
    return sizes.size() < kFewFeatures || sizes[4 * sizes.size() / 5] < kEvenSizes * sizes[sizes.size() / 2];
  }

  const StarMatch& foundInStars() {
    if (!stars_) {
      stars_ = matchStars(input_.derived<StarsOfShot>(stream_).field,
                          reference_.derived<StarsOfShot>(stream_).field, options_.fit);
    }
    return *stars_;
  }

  /// Whether a model stands still on hot pixels, while stars all over the picture move.
  bool starsMovePast(const std::vector<PointPair>& pairs, const Fit& fit) {
    if (!staysInPlace(pairs, fit) || !isSpeckled()) return false;
    const auto& [stars, sky] = foundInStars();
    const int side = std::min(reference_.image()->width(), reference_.image()->height());
    return sky.matrix && !staysInPlace(stars, sky) &&
           spreadOf(stars, &PointPair::to).across > kSkySpread * side;
  }

  /// Whether a model that stands still does so only because dust or hot pixels do.
  bool pixelsMovePast(const Fit& fit) {
    const std::optional<DenseFit>& dense = foundOnPixels();
    if (!dense) return pixels().onlyAPatternStays();
    return greatestDistance(dense->matrix, fit.matrix.value(), dense->cells) > 1 + 3 * dense->cornerError &&
           greatestDistance(dense->matrix, {}, dense->cells) > 1;
  }

  /// Whether a model is that of a mark on different pictures, which are too faint for fitModel to tell apart.
  bool followsAMark(const std::vector<PointPair>& pairs, const Fit& fit) {
    const PairSet set(pairs, fitting_.model, fitting_.threshold, fitting_.seed);
    return Overlay::among(set, fit, fitting_) && agreesOnlyInPart(pyramids(), fit.matrix.value());
  }

  /// Whether the pixels as a whole bear out the model, which may then change if they fix a shift to
  /// within `toBeat`.
  bool refineDensely(const std::vector<PointPair>& pairs, Fit& fit, double toBeat = HUGE_VAL) {
    const std::optional<DenseFit> dense = pixels().refine(fit.matrix.value());
    if (!dense || !isDetermined(*dense)) return false;
    Fit result = measureFit(pairs, dense->matrix, fitting_.threshold);
    if (!keepsTheSupport(pairs, fit, result, fitting_)) return false;
    if (dense->shiftError < toBeat &&
        greatestDistance(dense->matrix, fit.matrix.value(), dense->cells) > kWorthwhileMove)
      fit = std::move(result);
    return true;
  }

  Stream& stream_;
  const Shot& input_;
  const Shot& reference_;
  const ReferenceCache* cache_;
  const RegistrationOptions& options_;
  FitOptions fitting_;
  std::optional<StarMatch> stars_;
  std::optional<PixelSearch> pixels_;
  std::optional<bool> stopped_;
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
                    const RegistrationOptions& options, const ReferenceCache* cache) {
  return std::move(locate(stream, std::array{&input}, reference, options, cache).front());
}

std::vector<Registration> locate(Stream& stream, std::span<const Shot* const> inputs, const Shot& reference,
                                 const RegistrationOptions& options, const ReferenceCache* cache) {
  std::deque<Locator> locators;
  for (const Shot* input : inputs) locators.emplace_back(stream, *input, reference, options, cache);
  const std::optional<FeatureMethod> method = firstFeatures(reference, options.search);
  std::vector<FittedMatches> matches;
  if (method) {
    for (std::vector<PointPair>& pairs : matchedPoints(stream, inputs, reference, *method, cache))
      matches.push_back(locators[matches.size()].toFit(std::move(pairs)));
    fitAndRefine(stream, matches, options.refines);
  }
  const auto attempt = [&](Locator& locator, size_t index) {
    if (method) {
      Attempt first = locator.byFeatures(*method, std::move(matches[index]));
      if (options.search != SearchMethod::Auto || !locator.hasImages()) return first;
      return locator.byAnything(std::move(first));
    }
    if (!locator.hasImages())
      throw Error("--features stars and pixels need images, and not files of features");
    return options.search == SearchMethod::Stars ? locator.byStars() : locator.byPixels();
  };
  std::vector<Registration> results;
  for (const Shot* input : inputs) {
    Attempt result = attempt(locators.front(), results.size());
    locators.pop_front();
    // What the further ways need of a whole batch would not fit its memory.
    if (inputs.size() > 1) input->forgetDerived();
    const std::string_view foundBy = result.fit.matrix ? result.name : "";
    results.push_back({std::move(result.pairs), std::move(result.fit), foundBy});
  }
  return results;
}

}  // namespace warpix
