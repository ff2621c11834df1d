#include "vision/estimation/robust_fit.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "vision/estimation/overlay.hpp"
#include "vision/estimation/ransac.hpp"

namespace warpix {
namespace {

constexpr int kMaxOverlays = 3;

/// Normalises a map and takes rounding noise off its whole elements, where that moves no point: exact pairs
/// then give an exact identity, whole-pixel shift or vanishing last element.
Matrix3 snappedToIntegers(const Matrix3& map, const PairSet& set) {
  const Point centre = set.from.frame.centre;
  const double reach = set.from.extent;
  const auto agrees = [&](const Matrix3& other) {
    const auto stays = [&](Point offset) {
      const Point point{centre.x + offset.x * reach, centre.y + offset.y * reach};
      return std::sqrt(squaredDistance(other.apply(point), map.apply(point))) < 1e-12 * set.to.extent;
    };
    const Point offsets[] = {{-0.43, -0.31}, {0.37, -0.47}, {0.41, 0.29}, {-0.23, 0.49}};
    return std::all_of(std::begin(offsets), std::end(offsets), stays);
  };
  Matrix3 result = map;
  result.values[8] = 0;
  result = agrees(result) ? result : map.normalized();
  for (double& value : result.values) {
    const double exact = std::exchange(value, std::floor(value + 0.5));
    if (!agrees(result)) value = exact;
  }
  return result;
}

Fit noModel(std::span<const PointPair> pairs, std::string problem) {
  return {.problem = std::move(problem), .inlierMask = std::vector<uint8_t>(pairs.size())};
}

std::vector<Fit> fitBehindOverlays(Stream& stream, std::span<const FitProblem> problems, int overlays);

/// The fit of the map that a search found, unless it is degenerate, or an overlay which hides the scene's. Up
/// to `overlays` of them are set aside.
Fit judgedFit(Stream& stream, const RansacProblem& searched, const std::optional<Matrix3>& map,
              int overlays) {
  const auto& [set, options] = searched;
  const std::span<const PointPair> pairs = set.pairs;
  if (!map)
    return noModel(pairs, "no sample gives a map: the points coincide, lie on a line, fold or are unrelated");
  Fit fit = measureFit(pairs, snappedToIntegers(*map, set), options.threshold);
  std::optional<std::string> problem = findDegeneracy(stream, set, fit, options);

  const std::optional<Overlay> overlay = Overlay::among(set, fit, options);
  if (overlay && !problem && overlay->liesOnDifferentPictures(stream, fit, options))
    problem = "only a small part matches, such as a logo or a date stamp on different pictures";
  if (overlay && options.matchedInImages && overlays > 0 && (problem || overlay->isFixed())) {
    const std::vector<PointPair> others = overlay->otherPairs(pairs);
    const FitProblem behind{others, &options};
    const Fit scene = fitBehindOverlays(stream, {&behind, 1}, overlays - 1).front();
    if (scene.matrix) return measureFit(pairs, *scene.matrix, options.threshold);
  }
  return problem ? noModel(pairs, std::move(*problem)) : std::move(fit);
}

std::vector<Fit> fitBehindOverlays(Stream& stream, std::span<const FitProblem> problems, int overlays) {
  std::vector<Fit> fits(problems.size());
  std::vector<RansacProblem> searches;
  std::vector<Fit*> results;
  for (size_t i = 0; i < problems.size(); ++i) {
    const auto& [pairs, options] = problems[i];
    if (pairs.size() < size_t(options->model)) {
      fits[i] = noModel(pairs, fmt::format("{} cannot fix this model", counted(pairs.size(), "pair")));
      continue;
    }
    searches.push_back({{pairs, options->model, options->threshold, options->seed}, *options});
    results.push_back(&fits[i]);
  }
  const std::vector<std::optional<Matrix3>> maps = ransac(stream, searches);
  for (size_t i = 0; i < maps.size(); ++i) *results[i] = judgedFit(stream, searches[i], maps[i], overlays);
  return fits;
}

}  // namespace

Fit measureFit(std::span<const PointPair> pairs, const Matrix3& matrix, double threshold) {
  Fit fit{.matrix = matrix, .inlierMask = std::vector<uint8_t>(pairs.size())};
  double sum = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const double squaredError = squaredDistance(matrix.apply(pairs[i].from), pairs[i].to);
    if (!(squaredError <= threshold * threshold)) continue;
    fit.inlierMask[i] = 1;
    ++fit.inlierCount;
    sum += squaredError;
  }
  if (fit.inlierCount != 0) fit.rmse = std::sqrt(sum / double(fit.inlierCount));
  return fit;
}

Fit fitModel(Stream& stream, std::span<const PointPair> pairs, const FitOptions& options) {
  const FitProblem problem{pairs, &options};
  return std::move(fitModels(stream, {&problem, 1}).front());
}

std::vector<Fit> fitModels(Stream& stream, std::span<const FitProblem> problems) {
  for (const FitProblem& problem : problems) {
    if (problem.pairs.size() > PairArrays::kMaxCount)
      throw Error("a fit takes at most {} pairs", PairArrays::kMaxCount);
  }
  return fitBehindOverlays(stream, problems, kMaxOverlays);
}

}  // namespace warpix
