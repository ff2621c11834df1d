#include "vision/estimation/pixel_refinement.hpp"

#include <algorithm>

#include "kernels/ransac/patches.hpp"
#include "vision/estimation/luma_level.hpp"
#include "vision/estimation/pair_set.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr double kCoarsePatches = 256;
constexpr double kFinePatches = 2048;
constexpr size_t kMinPatches = 12;
/// Larger overlaps are halved: their finest detail is mostly noise.
constexpr double kLargestOverlap = 4e6;
constexpr int kMaxRefinementSteps = 8;
/// Iteration stops once a step moves no corner this far, in pixels of the level.
constexpr double kConvergedMove = 0.01;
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

/// A fixed grid of patches on one level of the two images. Maps are between the full images.
class PatchGrid {
 public:
  PatchGrid(Stream& stream, const LumaLevel& input, const LumaLevel& reference, const Matrix3& map,
            double maxPatches)
      : stream_(stream),
        start_(map),
        fromInputLevel_(Matrix3::scale(input.step, input.step)),
        referenceStep_(reference.step),
        box_(overlapOf(input.image, reference.image, onLevel(map), PatchKernel::kMargin)),
        kernel_{reference.image.view(), input.image.view()} {
    kernel_.spacing = std::max(PatchKernel::kSide / 2, int(std::ceil(std::sqrt(box_.area() / maxPatches))));
    const auto spread = [&](double low, double high, int& first, int& count) {
      const int room = int(high) - int(low) - PatchKernel::kSide;
      count = room < 0 ? 0 : room / kernel_.spacing + 1;
      first = int(low) + room % kernel_.spacing / 2;
    };
    spread(box_.low.x, box_.high.x, kernel_.left, kernel_.columns);
    spread(box_.low.y, box_.high.y, kernel_.top, kernel_.rows);
  }

  /// Gauss-Newton iterations on the patches' total cost.
  Matrix3 improve(Matrix3 map, MotionModel model) {
    const Point middle{(box_.low.x + box_.high.x) / 2, (box_.low.y + box_.high.y) / 2};
    const Normalisation frame = Normalisation::around(middle, std::sqrt(box_.area()));
    constexpr double kToCentre = (PatchKernel::kSide - 1) / 2.0;
    for (int i = 0; i < kMaxRefinementSteps; ++i) {
      const Outcomes& outcomes = outcomesUnder(map);
      GaussNewtonStep equations(frame);
      for (int patch = 0; patch < int(outcomes.size()); ++patch) {
        if (const PatchOutcome& own = outcomes[patch]; own.matches) {
          equations.add({kernel_.patchLeft(patch) + kToCentre, kernel_.patchTop(patch) + kToCentre},
                        {own.residualX, own.residualY}, {own.xx, own.xy, own.yy});
        }
      }
      const std::optional<Matrix3> step = equations.solve(model);
      if (!step) break;
      map = Matrix3::scale(referenceStep_, referenceStep_) * *step *
            Matrix3::scale(1 / referenceStep_, 1 / referenceStep_) * map;
      const auto converged = [&](Point corner) {
        return squaredDistance(step->apply(corner), corner) < kConvergedMove * kConvergedMove;
      };
      if (std::ranges::all_of(box_.corners(), converged)) break;
    }
    return map;
  }

  /// Whether the patches that both maps show agree better under `candidate`, by more than rounding, than
  /// under the map that the grid was laid out for.
  bool prefers(const Matrix3& candidate) {
    if (!atStart_) {
      std::vector<Outcomes> both = measure({start_, candidate});
      atStart_ = std::move(both[0]);
      latest_ = {candidate, std::move(both[1])};
    }
    const Outcomes& outcomes = outcomesUnder(candidate);
    double gain = 0;
    size_t matching = 0;
    support_ = {};
    Point information{1e-9, 1e-9};
    for (size_t patch = 0; patch < outcomes.size(); ++patch) {
      const PatchOutcome& after = outcomes[patch];
      const PatchOutcome& before = (*atStart_)[patch];
      if (!after.usable || !before.usable) continue;
      gain += before.cost - after.cost;
      information = {information.x + after.precisionX, information.y + after.precisionY};
      ++support_.usable;
      support_.close += after.isClose;
      matching += after.cost < logarithm(0.5);
    }
    const double overlap = std::max(1.0, double(PatchKernel::kSide) / kernel_.spacing);
    support_.shiftError = overlap * std::sqrt(kPixelsPerError * (1 / information.x + 1 / information.y));
    return matching >= kMinPatches && gain > 1e-4 * double(matching);
  }

  /// Under the last candidate of prefers().
  const PatchSupport& support() const { return support_; }

 private:
  using Outcomes = std::vector<PatchOutcome>;

  Matrix3 onLevel(const Matrix3& map) const {
    return Matrix3::scale(1 / referenceStep_, 1 / referenceStep_) * map * fromInputLevel_;
  }

  /// Under each map, for one wait.
  std::vector<Outcomes> measure(const std::vector<Matrix3>& maps) {
    const size_t count = size_t(kernel_.columns) * kernel_.rows;
    std::vector<Outcomes> outcomes(maps.size());
    if (count == 0) return outcomes;
    const Buffer buffer = stream_.array<PatchOutcome>(maps.size() * count);
    for (size_t i = 0; i < maps.size(); ++i) {
      kernel_.outcomes = buffer.data<PatchOutcome>() + i * count;
      if (const std::optional<Matrix3> toInput = onLevel(maps[i]).inverse()) {
        std::ranges::copy(toInput->values, kernel_.toInput);
        stream_.run(kernel_);
      } else {
        stream_.zero(kernel_.outcomes, count * sizeof(PatchOutcome));
      }
    }
    Outcomes& first = outcomes[0] = stream_.download(buffer.data<PatchOutcome>(), maps.size() * count);
    for (size_t i = 1; i < maps.size(); ++i) outcomes[i].assign(&first[i * count], &first[i * count] + count);
    first.resize(count);
    return outcomes;
  }

  /// Valid until the next call.
  const Outcomes& outcomesUnder(const Matrix3& map) {
    if (atStart_ && map == start_) return *atStart_;
    if (!latest_ || latest_->first != map) latest_ = {map, std::move(measure({map})[0])};
    return latest_->second;
  }

  Stream& stream_;
  Matrix3 start_;
  std::optional<Outcomes> atStart_;
  std::optional<std::pair<Matrix3, Outcomes>> latest_;
  PatchSupport support_;
  Matrix3 fromInputLevel_;
  double referenceStep_;
  OverlapBox box_;
  PatchKernel kernel_;
};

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

Fit refineOnPixels(Stream& stream, const Image& input, const Image& reference,
                   std::span<const PointPair> pairs, const Fit& fit, const FitOptions& options,
                   PatchSupport* support) {
  if (!fit.matrix) return fit;
  const Point centroid = inlierCentroid(pairs, fit);
  const Matrix3 start = fit.matrix->dividedBy(fit.matrix->depthAt(centroid));
  // The finer image is halved until a pixel of each covers about the same.
  const Point image = start.apply(centroid);
  const double zoomArea = std::fabs((start[0] - image.x * start[6]) * (start[4] - image.y * start[7]) -
                                    (start[1] - image.x * start[7]) * (start[3] - image.y * start[6]));
  const double overlap = overlapOf(input, reference, start, 0).area();
  const int shared = halvingsToReach(overlap / std::max(zoomArea, 1.0), kLargestOverlap);
  const LumaLevels inputLevels(stream, input, shared + halvingsToReach(1 / zoomArea, 2));
  const int halvings = shared + halvingsToReach(zoomArea, 2);
  const auto make = [&] { return LumaLevels(stream, reference, halvings); };
  const LumaLevelCache* cache = options.reference.pixels == &reference ? options.reference.levels : nullptr;
  std::optional<LumaLevels> uncached;
  const LumaLevels& referenceLevels =
      cache != nullptr ? cache->get(halvings, stream, make) : uncached.emplace(make());

  const Matrix3 coarse = PatchGrid(stream, inputLevels.coarse, referenceLevels.coarse, start, kCoarsePatches)
                             .improve(start, options.model);
  PatchGrid grid(stream, inputLevels.fine, referenceLevels.fine, start, kFinePatches);
  const Matrix3 refined = grid.improve(grid.prefers(coarse) ? coarse : start, options.model);
  const bool improved = grid.prefers(refined);
  if (support != nullptr) *support = grid.support();
  if (!improved) return fit;

  Fit result = measureFit(pairs, refined.normalized(), options.threshold);
  if (keepsTheSupport(pairs, fit, result, options)) return result;
  // The patches bear out another map than the one that is returned.
  if (support != nullptr) *support = {};
  return fit;
}

}  // namespace warpix
