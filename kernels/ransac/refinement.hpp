// Direct refinement of a map on the device. It alternates two kernels: one compares a grid of patches under a
// map, and the other takes a step and chooses the next grid and map. Both do nothing once a refinement has
// ended, so all turns can be queued ahead, for many refinements at once.
#pragma once

#include "kernels/ransac/normal_equations.hpp"
#include "kernels/ransac/patches.hpp"

namespace warpix {

/// Sums over the patches of the fine grid that are usable both under the first map and under a later one.
struct PatchComparison {
  /// How much the later one lowers the cost.
  double gain;
  /// The rest is under the later one.
  double precisionX, precisionY;
  double usable, close, matching;

  /// Whether it is better by more than rounding. The limits are chosen values.
  WARPIX_HD bool prefersTheLater() const { return matching >= 12 && gain > 1e-4 * matching; }
};

struct PatchLevel {
  PatchGrid grid;
  /// A pixel of the level is this many of the input, and of the reference.
  double inputStep = 1;
  double referenceStep = 1;
  /// The box in the level's reference that the grid fills.
  Point low;
  Point high;
  Normalisation frame;

  /// From a map between the full images.
  WARPIX_HD Matrix3 onLevel(const Matrix3& map) const {
    return Matrix3::scale(1 / referenceStep, 1 / referenceStep) * map * Matrix3::scale(inputStep, inputStep);
  }
};

/// Gauss-Newton iterations on the patches' total cost: on the coarse level, and then on the fine one, from
/// there or from the start, whichever is better.
struct Refinement {
  /// On each level. A chosen value.
  static constexpr int kMaxSteps = 8;
  static constexpr int kMaxTurns = 2 * kMaxSteps + 2;

  /// What the next comparison of patches is for. Only Coarse takes the coarse level.
  enum class Stage { Start, Coarse, Choice, Fine, Result, Ended };

  PatchLevel coarse;
  PatchLevel fine;
  MotionModel model = MotionModel::Homography;
  Matrix3 start;
  /// Working memory, with room for the fine grid, and for either.
  PatchOutcome* atStart = nullptr;
  PatchOutcome* latest = nullptr;

  Stage stage = Stage::Start;
  /// Those taken on this level.
  int steps = 0;
  /// In the end, the result.
  Matrix3 map = start;
  PatchComparison comparison = {};

  WARPIX_HD const PatchLevel& level() const { return stage == Stage::Coarse ? coarse : fine; }

  WARPIX_HD PatchRequest request() const {
    if (stage == Stage::Ended) return {};
    return {level().grid, level().onLevel(map).inverse().value_or(Matrix3{{0}}),
            stage == Stage::Start ? atStart : latest};
  }
};

/// Takes the outcomes of each refinement's request, and replaces that by its next.
struct RefinementStepKernel {
  static constexpr const char* kName = "refinement step";

  Refinement* refinements = nullptr;
  PatchRequest* requests = nullptr;
  int count = 0;
};

void launch(const RefinementStepKernel& kernel, ThreadPool& threads);
void launch(const RefinementStepKernel& kernel, CudaStream stream);

// The rest is written for a team, as in team.hpp.

template <class Team>
WARPIX_HD PatchComparison compareWithStart(Team& team, const Refinement& refinement) {
  using Terms = std::array<double, 6>;
  const Terms sums = team.sum(refinement.fine.grid.count(), Terms{0, 1e-9, 1e-9}, [&](int patch) {
    const PatchOutcome &before = refinement.atStart[patch], &after = refinement.latest[patch];
    if (!before.usable || !after.usable) return Terms();
    return Terms{before.cost - after.cost, after.precisionX,
                 after.precisionY,         1,
                 double(after.isClose),    double(after.cost < logarithm(0.5))};
  });
  return {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]};
}

/// Moves `map`, under which the patches gave `outcomes`. False if no further step is worth taking.
template <class Team>
WARPIX_HD bool stepOnPatches(Team& team, const PatchLevel& level, const PatchOutcome* outcomes,
                             MotionModel model, Matrix3& map) {
  constexpr double kToCentre = (PatchGrid::kSide - 1) / 2.0;
  // In pixels of the level. A chosen value.
  constexpr double kConvergedMove = 0.01;
  const NormalSums& sums = team.normalSums(level.grid.count(), [&](int patch) {
    const PatchOutcome& own = outcomes[patch];
    const auto [u, v] = level.frame.normalised(
        {level.grid.patchLeft(patch) + kToCentre, level.grid.patchTop(patch) + kToCentre});
    return pointTerms(u, v, own.residualX, own.residualY, own.xx, own.xy, own.yy, 0.0);
  });
  const std::optional<Matrix3> step = gaussNewtonStep(team, sums, level.frame, model);
  if (!step) return false;
  map = Matrix3::scale(level.referenceStep, level.referenceStep) * *step *
        Matrix3::scale(1 / level.referenceStep, 1 / level.referenceStep) * map;
  bool converged = true;
  for (int i = 0; i < 4; ++i) {
    const Point corner{i % 2 == 0 ? level.low.x : level.high.x, i < 2 ? level.low.y : level.high.y};
    converged &= squaredDistance(step->apply(corner), corner) < kConvergedMove * kConvergedMove;
  }
  return !converged;
}

template <class Team>
WARPIX_HD void takeRefinementTurn(Team& team, Refinement& refinement, PatchRequest& request) {
  using Stage = Refinement::Stage;
  const Stage stage = refinement.stage;
  if (stage == Stage::Ended) return;
  Matrix3 map = refinement.map;
  const PatchOutcome* outcomes = refinement.latest;
  PatchComparison comparison = {};
  if (stage == Stage::Choice || stage == Stage::Result) comparison = compareWithStart(team, refinement);
  if (stage == Stage::Choice && !comparison.prefersTheLater()) {
    map = refinement.start;
    outcomes = refinement.atStart;
  }
  Stage next = stage == Stage::Start ? Stage::Coarse : Stage::Ended;
  if (stage != Stage::Start && stage != Stage::Result) {
    const bool goesOn = stepOnPatches(team, refinement.level(), outcomes, refinement.model, map) &&
                        refinement.steps + 1 < Refinement::kMaxSteps;
    next = stage == Stage::Coarse ? (goesOn ? Stage::Coarse : Stage::Choice)
                                  : (goesOn ? Stage::Fine : Stage::Result);
  }
  team.forEach(1, [&](int) {
    refinement.comparison = comparison;
    refinement.steps = next == stage ? refinement.steps + 1 : int(next == Stage::Fine);
    refinement.stage = next;
    refinement.map = map;
    request = refinement.request();
  });
}

}  // namespace warpix
