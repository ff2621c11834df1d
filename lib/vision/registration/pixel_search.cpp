#include "vision/registration/pixel_search.hpp"

#include <algorithm>
#include <cmath>

#include "vision/estimation/pair_set.hpp"
#include "vision/registration/agreement.hpp"
#include "vision/registration/correlation.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// Agreement::evidence that makes a model. Unrelated pairs reach about half of it.
constexpr double kLeastEvidence = 30;
/// Half is enough for a map that matches have given, since no shift was searched for.
constexpr double kConfirmingEvidence = kLeastEvidence / 2;
/// With this much, finer levels are asked for the rest.
constexpr double kPromisingEvidence = 8;
/// For Agreement::isSpread, where one level of all is enough.
constexpr double kSpreadOnAnyLevel = 5;
/// On a level of over this many pixels, only a peak of so many standard deviations is worth refining.
constexpr double kSmallLevel = 2500;
constexpr double kLeastPeak = 5;
/// A fit that moves no point this many pixels stands still.
constexpr double kStillWithin = 0.5;
/// What was taken for a fixed pattern moves, if a map leaves under this share of its misfit.
constexpr double kMovingPattern = 0.8;
/// The same for a rim, where a fit inside it is at hand. The scene that shows in a soft one moves anyway.
constexpr double kMovingRim = 0.5;
/// How many pixels a field stop may move between two images.
constexpr double kMostPlayOfAStop = 2;
/// Detail with less energy than this share of an object's is a blank ground for it.
constexpr double kBlankEnergy = 0.01;
/// With less than this share, it does not matter what it shows.
constexpr double kNegligibleEnergy = 1e-5;
/// The energy of noise varies over an image by up to this factor.
constexpr double kUnevenNoise = 4;
/// From each level to the next, white noise loses a factor of 4. A search that has no features to go by
/// allows the ground less.
constexpr double kLeastNoiseFall = 2;
constexpr double kNoiseFallInSearch = 3;

bool standsStill(const DenseFit& fit) {
  return greatestDistance(fit.matrix, {}, fit.cells) < kStillWithin + 2 * fit.cornerError;
}

/// The highest peak of the phase correlation, and the highest of its odd part, from which all that stands
/// still cancels.
std::vector<Matrix3> candidateShifts(const PyramidPair& pair, int level) {
  const Plane &input = pair.input[level].detail, &reference = pair.reference[level].detail;
  const Size room{3 * std::max(input.width(), reference.width()) / 2,
                  3 * std::max(input.height(), reference.height()) / 2};
  const Plane surface = correlate(evenedOut(input), evenedOut(reference), room, Correlation::Phase);
  // For each position on an axis, the shift that overlaps more, and a weight that evens out the noise.
  struct Lag {
    int shift;
    float weight;
  };
  const auto lagsOf = [](int count, int moved, int fixed) {
    const auto overlap = [&](int shift) { return std::min(moved + shift, fixed) - std::max(shift, 0); };
    std::vector<Lag> lags(count);
    for (int i = 0; i < count; ++i) {
      const int shift = overlap(i) >= overlap(i - count) ? i : i - count;
      lags[i] = {shift, overlap(shift) < 16 ? 0 : 1 / std::sqrt(float(overlap(shift)))};
    }
    return lags;
  };
  const std::vector<Lag> across = lagsOf(surface.width(), input.width(), reference.width());
  const std::vector<Lag> down = lagsOf(surface.height(), input.height(), reference.height());
  std::vector<Matrix3> shifts;
  for (const float mirrored : {0.0F, 1.0F}) {
    float highest = 0;
    double squares = 0, count = 0;
    Point best;
    for (int y = 0; y < surface.height(); ++y) {
      const float *row = surface[y], *opposite = surface[-y & (surface.height() - 1)];
      for (int x = 0; x < surface.width(); ++x) {
        const float weight = across[x].weight * down[y].weight;
        const float value = (row[x] - mirrored * opposite[-x & (surface.width() - 1)]) * weight;
        squares += value * value;
        count += weight != 0;
        if (value <= highest || row[x] <= 0) continue;
        highest = value;
        best = {double(across[x].shift), double(down[y].shift)};
      }
    }
    const double least = std::min(input.area(), reference.area()) > kSmallLevel ? kLeastPeak : 0;
    const Matrix3 shift = onLevel(Matrix3::shift(best.x, best.y), -level);
    if (highest > least * std::sqrt(squares / count) && (shifts.empty() || shifts[0] != shift))
      shifts.push_back(shift);
  }
  return shifts;
}

std::vector<Agreement> agreementsOf(const PyramidPair& pair, const Matrix3& map) {
  std::vector<Agreement> levels;
  for (int level = pair.firstSearched(); level < pair.end(); ++level)
    levels.push_back(agreementOf(pair, level, map));
  return levels;
}

/// Whether nothing but noise is left unexplained in most of both images. Noise is even, and its energy
/// falls by at least `fall` from each level to the next.
bool leavesOnlyNoise(const std::vector<Agreement>& levels, double fall) {
  double share = 1;
  for (const Agreement& level : levels) {
    for (const int side : {0, 1}) {
      const Agreement::Energies& energies = level.energies[side];
      const double noise = share * levels[0].energies[side].lowRest;
      if (energies.highRest > kUnevenNoise * noise + kNegligibleEnergy * energies.greatest) return false;
    }
    share /= fall;
  }
  return true;
}

/// Such as a planet. The same mark on two different pictures is none.
bool showsOneObjectOnABlankGround(const std::vector<Agreement>& levels, double noiseFall) {
  const auto blank = [](const Agreement::Energies& side) {
    return side.highRest <= kBlankEnergy * side.greatest;
  };
  const auto standsOut = [&](const Agreement& level) { return std::ranges::all_of(level.energies, blank); };
  return (standsOut(levels[0]) || standsOut(levels[levels.size() / 2])) && leavesOnlyNoise(levels, noiseFall);
}

/// Whether the agreement that a level shows is the scene's, and not a logo's or the sensor's.
bool isOfTheScene(const PyramidPair& pair, const DenseFit& fit, const Agreement& agreement) {
  if (!standsStill(fit))
    return agreement.isSpread() ||
           showsOneObjectOnABlankGround(agreementsOf(pair, fit.matrix), kNoiseFallInSearch);
  // The sensor's pattern is fine, so different scenes show on coarser levels.
  for (int level = fit.level + 1; level < pair.end(); ++level) {
    if (agreementOf(pair, level, fit.matrix).correlation < std::min(0.5, agreement.correlation)) return false;
  }
  return agreement.isSpread();
}

/// Refines a map from `level` down, if some level shows that it is no accident.
std::optional<DenseFit> verifiedFit(const PyramidPair& pair, int level, Matrix3 map, MotionModel model,
                                    double leastEvidence) {
  // A coarse level has too few cells to tell a logo from a scene, so the level of most evidence decides.
  std::optional<DenseFit> best;
  Agreement ofBest;
  double most = 0;
  for (; level >= pair.firstSearched(); --level) {
    std::optional<DenseFit> fit = fitOnLevel(pair, level, map, model);
    if (!fit) break;
    const Agreement agreement = agreementOf(pair, level, fit->matrix);
    const double evidence = agreement.evidence(2 * int(fit->model));
    if (evidence < std::max(kPromisingEvidence, most)) break;
    map = fit->matrix;
    if (agreement.ambiguous) continue;
    most = evidence;
    best = std::move(fit);
    ofBest = agreement;
  }
  if (!best || most < leastEvidence || !isOfTheScene(pair, *best, ofBest)) return std::nullopt;
  return fitOnFinerLevels(pair, std::move(*best), model);
}

std::optional<DenseFit> searchShifts(const PyramidPair& pair, MotionModel model) {
  std::optional<DenseFit> still;
  for (int level = pair.end() - 1; level >= pair.firstSearched(); --level) {
    for (const Matrix3& shift : candidateShifts(pair, level)) {
      if (still && shift == Matrix3()) continue;
      std::optional<DenseFit> fit = verifiedFit(pair, level, shift, model, kLeastEvidence);
      if (fit && !standsStill(*fit)) return fit;
      if (!still) still = std::move(fit);
    }
  }
  return still;
}

}  // namespace

double greatestDistance(const Matrix3& a, const Matrix3& b, std::span<const PointPair> pairs) {
  double greatest = 0;
  for (const PointPair& pair : pairs)
    greatest = std::max(greatest, squaredDistance(a.apply(pair.from), b.apply(pair.from)));
  return std::sqrt(greatest);
}

std::optional<DenseFit> PixelSearch::find() const {
  std::optional<DenseFit> without = cleaned_ ? searchShifts(cleaned_->pair(), model_) : std::nullopt;
  std::optional<DenseFit> with = without ? refineOn(plain_, without->matrix) : searchShifts(plain_, model_);
  return betterOf(std::move(without), std::move(with));
}

std::optional<DenseFit> PixelSearch::refine(const Matrix3& start) const {
  return betterOf(cleaned_ ? refineOn(cleaned_->pair(), start) : std::nullopt, refineOn(plain_, start));
}

std::optional<DenseFit> PixelSearch::refineOn(const PyramidPair& pair, const Matrix3& start) const {
  for (int level = pair.end() - 1; level >= pair.firstSearched(); --level) {
    if (std::optional<DenseFit> fit = verifiedFit(pair, level, start, model_, kConfirmingEvidence))
      return fit;
  }
  return std::nullopt;
}

std::optional<DenseFit> PixelSearch::betterOf(std::optional<DenseFit> without,
                                              std::optional<DenseFit> with) const {
  if (!with || !cleaned_) return with ? with : without;
  // Under a small motion, the scene's own highlights are taken for a pattern. They then move with it.
  const double misfit = cleaned_->misfitOfPattern(plain_, with->matrix);
  if (!without && cleaned_->fieldStop) {
    // A rim speaks only for an object that moves: clearly, or with an inside that does not contradict it.
    const auto explains = [&](const PyramidPair& pair) {
      return leavesOnlyNoise(agreementsOf(pair, with->matrix), kLeastNoiseFall);
    };
    const bool isObject = greatestDistance(with->matrix, {}, with->cells) > kMostPlayOfAStop ||
                          explains(plain_) || explains(cleaned_->pair());
    return misfit <= kMovingPattern && isObject ? with : std::nullopt;
  }
  if (!without) return misfit > kMovingPattern && onlyAPatternStays() ? std::nullopt : with;
  const double apart = greatestDistance(with->matrix, without->matrix, without->cells);
  const double mostMisfit = cleaned_->fieldStop ? kMovingRim : 1;
  return misfit < mostMisfit && apart < 3 * without->cornerError + kStillWithin / 10 ? with : without;
}

bool PixelSearch::isInField(Point point) const {
  if (!cleaned_ || !cleaned_->fieldStop) return true;
  const Plane& stop = *cleaned_->fieldStop;
  const double step = std::ldexp(1.0, plain_.first());
  const Point at{point.x / step, point.y / step};
  return stop.holds(at, 0) && stop[int(at.y)][int(at.x)] == 0;
}

bool PixelSearch::onlyAPatternStays() const {
  const std::vector<Agreement> levels = agreementsOf(cleaned_ ? cleaned_->pair() : plain_, {});
  const auto holds = [](const Agreement& level) { return level.evidence(0) > kLeastEvidence / 2; };
  if (levels.empty() || std::ranges::any_of(levels, holds)) return false;
  // Without a pattern in the pyramids, it was lone hot pixels, which they do not show.
  return !cleaned_ || !leavesOnlyNoise(levels, kLeastNoiseFall);
}

bool agreesOnlyInPart(const PyramidPair& pair, const Matrix3& map) {
  const std::vector<Agreement> levels = agreementsOf(pair, map);
  const auto isSpread = [](const Agreement& level) { return level.isSpread(kSpreadOnAnyLevel); };
  return !levels.empty() && std::ranges::none_of(levels, isSpread) &&
         !showsOneObjectOnABlankGround(levels, kLeastNoiseFall);
}

}  // namespace warpix
