#include "vision/stars/star_matching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "kernels/common/elementary.hpp"
#include "vision/geometry/polygon.hpp"
#include "vision/stars/asterisms.hpp"
#include "vision/stars/star_fit.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr size_t kMinStars = 5;
/// The largest accepted bound on the number of false alarms.
constexpr double kMaxStarNfa = 1e-4;
/// Seeing and the pixels' shape move even a bright star by this much, in pixels.
constexpr double kLeastStarError = 0.02;
/// A source that moved by fewer standard deviations may be on the sensor. So may many that moved by fewer
/// pixels.
constexpr double kFixedDeviations = 4;
constexpr double kLeastDrift = 0.1;
/// Smaller errors give a pair no more weight against chance.
constexpr double kStarPrecision = 0.3;
/// The matched stars' standard deviation in their narrowest direction is at least this share of the overlap's
/// side. An even field has 0.29, and a logo or a line of text has far less.
constexpr double kMinStarSpread = 0.08;
/// Unless this share of the fixed sources are no spots, those may be spots that blend.
constexpr double kLeastFixedStars = 0.07;

StarPair pairOf(const Star& from, const Star& to) {
  return {{from.position, to.position}, from.variance + to.variance + 2 * kLeastStarError * kLeastStarError};
}

double medianOfStars(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Narrow and centred on a pixel, as a hot pixel is after demosaicing. Few stars are both.
bool isSpot(const Star& star) {
  const Point pixel{std::round(star.position.x), std::round(star.position.y)};
  return star.width < 1 && squaredDistance(star.position, pixel) < 0.25 * 0.25;
}

/// The sources of two frames, by whether they are at the same place in both.
struct Sources {
  std::vector<StarPair> fixed;
  std::vector<Star> input, reference;
  /// For each that is fixed, its lesser width.
  std::vector<double> widths;
  /// For those of them that are no spots, the significance in the reference over that in the input.
  std::vector<double> gains;

  /// A source is fixed if it moved less than `radius`, and less than so many standard deviations.
  Sources(const StarField& from, const StarField& to, double radius, double deviations) {
    const StarIndex index(to.stars);
    std::vector<bool> isFixed(to.stars.size());
    for (const Star& star : from.stars) {
      const Star* partner = index.nearest(star.position, radius);
      if (partner != nullptr && squaredDistance(star.position, partner->position) <
                                    deviations * deviations * pairOf(star, *partner).variance) {
        fixed.push_back(pairOf(star, *partner));
        if (!isSpot(star) && !isSpot(*partner)) gains.push_back(partner->significance / star.significance);
        widths.push_back(std::min(star.width, partner->width));
        isFixed[partner - to.stars.data()] = true;
      } else {
        input.push_back(star);
      }
    }
    for (size_t i = 0; i < to.stars.size(); ++i) {
      if (!isFixed[i]) reference.push_back(to.stars[i]);
    }
  }
};

/// Whether the fixed sources are only the sensor's, because the sky has changed: many sources are in one
/// frame alone, though bright enough to show in the other, or a few are and hardly a fixed one is as wide.
bool skyChanged(const Sources& sources, const StarField& input, const StarField& reference) {
  size_t bright = 0;
  std::vector<double> widths;
  const auto addMissing = [&](const std::vector<Star>& stars, const StarField& other, double gain) {
    const StarIndex peaks(other.peaks);
    for (const Star& star : stars) {
      const double excess = star.significance * gain / other.detectionLimit;
      if (excess < 1.5 || peaks.nearest(star.position, 4) != nullptr) continue;
      widths.push_back(star.width);
      bright += excess > 2.5;
    }
  };
  const double gain = medianOfStars(sources.gains);
  addMissing(sources.input, reference, gain);
  addMissing(sources.reference, input, 1 / gain);
  if (bright >= 8 + sources.fixed.size() / 100) return true;
  if (widths.size() < 4) return false;
  const auto isAsWide = [least = 0.75 * medianOfStars(widths)](double width) { return width >= least; };
  return size_t(std::ranges::count_if(sources.widths, isAsWide)) <
         2 * widths.size() + sources.fixed.size() / 20;
}

struct StarSolution {
  std::vector<StarPair> pairs;
  StarMap map;
};

std::vector<PointPair> pointsOf(const StarSolution& solution) {
  std::vector<PointPair> points(solution.pairs.size());
  for (size_t i = 0; i < points.size(); ++i) points[i] = solution.pairs[i].points;
  return points;
}

/// Each star of the reference goes to the brightest one of the input that lands within `radius`.
std::vector<StarPair> pairsUnder(const Matrix3& map, const Sources& sources, const StarIndex& reference,
                                 double radius) {
  std::vector<StarPair> pairs;
  std::vector<bool> taken(sources.reference.size());
  for (const Star& star : sources.input) {
    const Star* partner = reference.nearest(map.apply(star.position), radius);
    if (partner == nullptr || taken[partner - sources.reference.data()]) continue;
    taken[partner - sources.reference.data()] = true;
    pairs.push_back(pairOf(star, *partner));
  }
  return pairs;
}

/// A guess holds only near its triangle, so stars are paired and the map is fitted in turns. Every other turn
/// looks farther, to reach the stars that perspective has moved.
std::optional<StarSolution> grownFrom(const Matrix3& guess, const Sources& sources,
                                      const StarIndex& reference, double radius) {
  constexpr int kMaxRounds = 12;
  std::optional<StarSolution> best;
  StarSolution next{{}, {guess}};
  for (int round = 0; round < kMaxRounds; ++round) {
    for (const double reach : {round == 0 ? radius : 4 * radius, radius}) {
      next.pairs = pairsUnder(next.map.matrix, sources, reference, reach);
      const std::optional<StarMap> map = fitToStars(next.pairs, next.map.matrix, MotionModel::Homography);
      if (!map) return best;
      next.map = *map;
    }
    const size_t before = best ? best->pairs.size() : 0;
    if (next.pairs.size() >= before) best = next;
    if (next.pairs.size() <= before) break;
  }
  return best;
}

/// The logarithm of the number of false alarms: how many of the maps through any minimal sample of stars are
/// expected to place as many others as closely, if the fields are unrelated. Stars cluster, so the chance of
/// a hit is measured from the near misses.
double logStarFalseAlarms(const StarSolution& solution, std::span<const Star> input,
                          std::span<const Star> reference, Size size, double radius) {
  const StarIndex index(reference);
  const double around = 8 * radius;
  double misses = 0;
  double uniform = 0;
  for (const Star& star : input) {
    const Point at = solution.map.matrix.apply(star.position);
    index.forEachNear(at, around, [&](const Star&, double squared) { misses += squared > radius * radius; });
    if (at.x >= 0 && at.y >= 0 && at.x < size.width && at.y < size.height)
      uniform += double(reference.size()) / (double(size.width) * size.height);
  }
  const double hitsPerSquaredError = std::max(kPi * uniform, misses / (around * around - radius * radius));
  std::vector<double> errors;
  errors.reserve(solution.pairs.size());
  for (const auto& [points, variance] : solution.pairs)
    errors.push_back(std::max(kStarPrecision * kStarPrecision,
                              squaredDistance(solution.map.matrix.apply(points.from), points.to)));
  std::sort(errors.begin(), errors.end());

  const auto sample = size_t(solution.map.model);
  double least = HUGE_VAL;
  // The Poisson tail from k on is under mean^k / k!.
  double logFactorial = 0;
  for (size_t k = 1; sample + k <= errors.size(); ++k) {
    logFactorial += logarithm(double(k));
    const double mean = std::max(hitsPerSquaredError * errors[sample + k - 1], 1e-300);
    if (sample + k >= kMinStars) least = std::min(least, double(k) * logarithm(mean) - logFactorial);
  }
  return least + double(sample) * logarithm(double(input.size()) * double(reference.size()));
}

bool spansTheOverlap(const StarSolution& solution, Size input, Size reference) {
  const double across = spreadOf(pointsOf(solution), &PointPair::to).across;
  return across >=
         kMinStarSpread *
             std::sqrt(areaOf(mappedOnto(outlineOf(input), input, {reference, solution.map.matrix})));
}

/// Sources on the sensor jitter as stars pass behind them, but not all one way.
bool movesTogether(const StarSolution& solution) {
  std::vector<double> moves, errors;
  moves.reserve(solution.pairs.size());
  errors.reserve(solution.pairs.size());
  for (const auto& [from, to] : pointsOf(solution)) {
    moves.push_back(squaredDistance(solution.map.matrix.apply(from), from));
    errors.push_back(squaredDistance(solution.map.matrix.apply(from), to));
  }
  return medianOfStars(moves) > std::max(kLeastDrift * kLeastDrift, 2 * medianOfStars(errors));
}

/// How the sky moved, or else how it stood still.
std::optional<StarSolution> solveFields(const StarField& input, const StarField& reference) {
  constexpr size_t kGuesses = 6;
  // Wide enough for a guess from one triangle, and for a lens's distortion.
  const double radius = std::max(2.0, std::max(reference.size.width, reference.size.height) / 1000.0);
  const auto holds = [&](const StarSolution& solution, std::span<const Star> from, std::span<const Star> to) {
    return logStarFalseAlarms(solution, from, to, reference.size, radius) < logarithm(kMaxStarNfa) &&
           spansTheOverlap(solution, input.size, reference.size);
  };
  // Triangles are made of what clearly moved. The identity is the guess for less than that.
  const Sources roughly(input, reference, 1.5, HUGE_VAL);
  std::vector<Matrix3> guesses = guessSimilarities(roughly.input, roughly.reference, radius, kGuesses);
  guesses.emplace_back();
  const Sources exactly(input, reference, 1.5, kFixedDeviations);
  const StarIndex index(exactly.reference);
  for (const Matrix3& guess : guesses) {
    std::optional<StarSolution> moved = grownFrom(guess, exactly, index, radius);
    if (moved && movesTogether(*moved) && holds(*moved, exactly.input, exactly.reference)) return moved;
  }

  const std::optional<StarMap> map = fitToStars(roughly.fixed, {}, MotionModel::Similarity);
  if (!map || double(roughly.gains.size()) < kLeastFixedStars * double(roughly.fixed.size()))
    return std::nullopt;
  StarSolution still{roughly.fixed, *map};
  if (skyChanged(roughly, input, reference) || !holds(still, input.stars, reference.stars))
    return std::nullopt;
  return still;
}

}  // namespace

StarMatch matchStars(const StarField& input, const StarField& reference, const FitOptions& options) {
  StarMatch match;
  const auto noModel = [&](std::string problem) {
    match.fit = {.problem = std::move(problem), .inlierMask = std::vector<uint8_t>(match.pairs.size())};
    return match;
  };
  for (const auto& [name, field] : {std::pair{"reference", &reference}, {"image", &input}}) {
    if (field->stars.size() < kMinStars)
      return noModel(fmt::format("the {} has {}, and {} are needed", name,
                                 counted(field->stars.size(), "star"), kMinStars));
  }
  const std::optional<StarSolution> solution = solveFields(input, reference);
  if (!solution) {
    return noModel(fmt::format("no pattern among the image's {} stars is among the reference's {}",
                               input.stars.size(), reference.stars.size()));
  }
  match.pairs = pointsOf(*solution);
  const std::optional<StarMap> map = solution->map.model <= options.model
                                         ? solution->map
                                         : fitToStars(solution->pairs, solution->map.matrix, options.model);
  if (map) match.fit = measureFit(match.pairs, map->matrix, options.threshold);
  if (2 * match.fit.inlierCount <= match.pairs.size())
    return noModel("the stars match, but this --model leaves most of them beyond --threshold");
  if (match.fit.inlierCount < options.minInliers)
    return noModel(fmt::format("the best fit has {}, fewer than --min-inliers",
                               counted(match.fit.inlierCount, "inlier")));
  return match;
}

}  // namespace warpix
