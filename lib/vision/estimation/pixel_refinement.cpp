#include "vision/estimation/pixel_refinement.hpp"

#include <algorithm>
#include <deque>

#include "kernels/ransac/refinement.hpp"
#include "vision/estimation/luma_level.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr double kCoarsePatches = 256;
constexpr double kFinePatches = 2048;
/// Larger overlaps are halved: their finest detail is mostly noise.
constexpr double kLargestOverlap = 4e6;
/// The share of its inliers that a refined map must keep.
constexpr double kKeptInliers = 0.7;
/// Inliers that move speak for all if they are at least this share.
constexpr double kLeastMovingShare = 0.2;

struct OverlapBox {
  Point low;
  Point high;

  double area() const { return std::max(0.0, high.x - low.x) * std::max(0.0, high.y - low.y); }
  std::array<Point, 4> corners() const { return {low, {high.x, low.y}, high, {low.x, high.y}}; }
};

/// A box in the reference, at least `margin` from its edges, that holds what the input covers of it.
OverlapBox overlapOf(const Image& input, const Image& reference, const Matrix3& map, double margin) {
  const OverlapBox whole{{margin, margin}, {reference.width() - margin, reference.height() - margin}};
  OverlapBox box{whole.high, whole.low};
  for (const Point corner : OverlapBox{{0, 0}, {double(input.width()), double(input.height())}}.corners()) {
    if (!(map.depthAt(corner) > 0)) return whole;
    const Point image = map.apply(corner);
    box.low = {clampTo(image.x, whole.low.x, box.low.x), clampTo(image.y, whole.low.y, box.low.y)};
    box.high = {clampTo(image.x, box.high.x, whole.high.x), clampTo(image.y, box.high.y, whole.high.y)};
  }
  return box;
}

/// A grid of up to so many patches on what the input covers of the reference under `map`.
PatchLevel patchLevelOf(const LumaLevel& input, const LumaLevel& reference, const Matrix3& map,
                        double maxPatches) {
  PatchLevel level{{reference.image.view(), input.image.view()}, input.step, reference.step};
  const OverlapBox box = overlapOf(input.image, reference.image, level.onLevel(map), PatchGrid::kMargin);
  PatchGrid& grid = level.grid;
  grid.spacing = std::max(PatchGrid::kSide / 2, int(std::ceil(std::sqrt(box.area() / maxPatches))));
  const auto spread = [&](double low, double high, int& first, int& count) {
    const int room = int(high) - int(low) - PatchGrid::kSide;
    count = room < 0 ? 0 : room / grid.spacing + 1;
    first = int(low) + room % grid.spacing / 2;
  };
  spread(box.low.x, box.high.x, grid.left, grid.columns);
  spread(box.low.y, box.high.y, grid.top, grid.rows);
  level.low = box.low;
  level.high = box.high;
  level.frame = Normalisation::around({(box.low.x + box.high.x) / 2, (box.low.y + box.high.y) / 2},
                                      std::sqrt(box.area()));
  return level;
}

Point inlierCentroid(std::span<const PointPair> pairs, const Fit& fit) {
  Point sum;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (fit.inlierMask[i] != 0) sum = {sum.x + pairs[i].from.x, sum.y + pairs[i].from.y};
  }
  return {sum.x / double(fit.inlierCount), sum.y / double(fit.inlierCount)};
}

/// How often an area must be quartered to come within `limit`.
int halvingsToReach(double area, double limit) {
  int halvings = 0;
  for (; area > limit && halvings < 16; area /= 4) ++halvings;
  return halvings;
}

/// What refinements refer to on the device.
struct RefinementMemory {
  std::deque<LumaLevels> levels;
  std::vector<Buffer> outcomes;
};

Refinement startRefinement(Stream& stream, const RefinementProblem& problem, RefinementMemory& memory) {
  const FitOptions& options = *problem.options;
  const Image &input = *options.input.pixels, &reference = *options.reference.pixels;
  const Matrix3& map = problem.fit->matrix.value();
  const Point centroid = inlierCentroid(problem.pairs, *problem.fit);
  const Matrix3 start = map.dividedBy(map.depthAt(centroid));
  // The finer image is halved until a pixel of each covers about the same.
  const Point image = start.apply(centroid);
  const double zoomArea = std::fabs((start[0] - image.x * start[6]) * (start[4] - image.y * start[7]) -
                                    (start[1] - image.x * start[7]) * (start[3] - image.y * start[6]));
  const double overlap = overlapOf(input, reference, start, 0).area();
  const int shared = halvingsToReach(overlap / std::max(zoomArea, 1.0), kLargestOverlap);
  const LumaLevels& inputLevels =
      memory.levels.emplace_back(stream, input, shared + halvingsToReach(1 / zoomArea, 2));
  const int halvings = shared + halvingsToReach(zoomArea, 2);
  const auto make = [&] { return LumaLevels(stream, reference, halvings); };
  const LumaLevelCache* cache = options.reference.levels;
  const LumaLevels& referenceLevels =
      cache != nullptr ? cache->get(halvings, stream, make) : memory.levels.emplace_back(make());

  Refinement refinement{
      .coarse = patchLevelOf(inputLevels.coarse, referenceLevels.coarse, start, kCoarsePatches),
      .fine = patchLevelOf(inputLevels.fine, referenceLevels.fine, start, kFinePatches),
      .model = options.model,
      .start = start};
  const size_t fine = refinement.fine.grid.count(), coarse = refinement.coarse.grid.count();
  refinement.atStart = memory.outcomes.emplace_back(stream.array<PatchOutcome>(fine + std::max(fine, coarse)))
                           .data<PatchOutcome>();
  refinement.latest = refinement.atStart + fine;
  return refinement;
}

RefinedFit resultOf(const RefinementProblem& problem, const Refinement& refinement) {
  const auto& [pairs, fit, options] = problem;
  const PatchComparison& patches = refinement.comparison;
  const double overlap = std::max(1.0, double(PatchGrid::kSide) / refinement.fine.grid.spacing);
  const PatchSupport support{
      overlap * std::sqrt(kPixelsPerError * (1 / patches.precisionX + 1 / patches.precisionY)),
      size_t(patches.usable), size_t(patches.close)};
  if (!patches.prefersTheLater()) return {*fit, support};
  Fit result = measureFit(pairs, refinement.map.normalized(), options->threshold);
  if (keepsTheSupport(pairs, *fit, result, *options)) return {std::move(result), support};
  // The patches bear out another map than the one that is returned.
  return {*fit, {}};
}

}  // namespace

Image binomialOf(Stream& stream, const Image& image, int step) {
  Image result = stream.image(
      {divideRoundingUp(image.width(), step), divideRoundingUp(image.height(), step), 1, SampleType::F32});
  stream.run(BinomialKernel{image.view(), result.view(), step});
  return result;
}

bool keepsTheSupport(std::span<const PointPair> pairs, const Fit& before, const Fit& after,
                     const FitOptions& options) {
  if (after.inlierCount < options.minInliers) return false;
  if (double(after.inlierCount) >= kKeptInliers * double(before.inlierCount)) return true;
  double moving = 0, kept = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (before.inlierMask[i] == 0 || squaredDistance(pairs[i].from, pairs[i].to) <= kStillMatch * kStillMatch)
      continue;
    ++moving;
    kept += after.inlierMask[i];
  }
  return moving >= kLeastMovingShare * double(before.inlierCount) && kept >= kKeptInliers * moving;
}

std::vector<RefinedFit> refineOnPixels(Stream& stream, std::span<const RefinementProblem> problems) {
  if (problems.empty()) return {};
  RefinementMemory memory;
  std::vector<Refinement> refinements;
  std::vector<PatchRequest> firstRequests;
  int mostPatches = 1;
  for (const RefinementProblem& problem : problems) {
    const Refinement& own = refinements.emplace_back(startRefinement(stream, problem, memory));
    firstRequests.push_back(own.request());
    mostPatches = std::max({mostPatches, own.coarse.grid.count(), own.fine.grid.count()});
  }
  const Buffer states = stream.upload<Refinement>(refinements);
  const Buffer requests = stream.upload<PatchRequest>(firstRequests);
  const auto count = int(refinements.size());
  for (int turn = 0; turn < Refinement::kMaxTurns; ++turn) {
    stream.run(PatchKernel{requests.data<PatchRequest>(), count, mostPatches});
    stream.run(RefinementStepKernel{states.data<Refinement>(), requests.data<PatchRequest>(), count});
  }
  refinements = stream.download(states.data<Refinement>(), count);
  std::vector<RefinedFit> results(count);
  for (int i = 0; i < count; ++i) results[i] = resultOf(problems[i], refinements[i]);
  return results;
}

RefinedFit refineOnPixels(Stream& stream, std::span<const PointPair> pairs, const Fit& fit,
                          const FitOptions& options) {
  const RefinementProblem problem{pairs, &fit, &options};
  return std::move(refineOnPixels(stream, {&problem, 1}).front());
}

}  // namespace warpix
