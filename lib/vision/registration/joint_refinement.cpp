#include "vision/registration/joint_refinement.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/ransac/patches.hpp"
#include "vision/estimation/pair_set.hpp"
#include "vision/registration/luma_pyramid.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values. Distances are in pixels of the level.
constexpr double kJointPatches = 1024;
constexpr size_t kFewestJointPatches = 24;
constexpr int kMostJointSteps = 12;
constexpr double kConvergedJointMove = 0.003;
/// A patch whose misfit is this many times the median has half of its weight (Cauchy's).
constexpr double kOutlierMisfit = 8;
/// A simpler model is tried if it comes this near to the starting pose.
constexpr double kSimplerModelReach = 3;
/// The F statistic from which a richer model counts as better.
constexpr double kSignificantGain = 12;

constexpr std::array kModelsByFreedom = {MotionModel::Shift, MotionModel::Similarity, MotionModel::Affine,
                                         MotionModel::Homography};

/// What a patch adds to the normal equations.
struct PatchTerm {
  Point at;
  struct {
    Point weightedResidual;
    GaussNewtonStep::Information information;
  } term;
  /// The squared Mahalanobis length of the shift that it asks for.
  double misfit;
  double weight = 1;
};

/// A grid of patches on one frame. A `view` maps the shared plane onto the frame's level.
class JointGrid {
 public:
  JointGrid(Stream& stream, const LumaLevel& frame, std::span<const PosedLuma> others)
      : stream_(stream),
        others_(others),
        step_(frame.step),
        size_{frame.image.width(), frame.image.height()},
        frame_(Normalisation::around(size_.centre(), std::max(size_.width, size_.height))),
        grid_{frame.image.view()} {
    const double area = double(size_.width) * size_.height;
    grid_.spacing = std::max(PatchGrid::kSide / 2, int(std::ceil(std::sqrt(area / kJointPatches))));
    const auto spread = [&](int side, int& first, int& count) {
      const int room = side - 2 * PatchGrid::kMargin - PatchGrid::kSide;
      count = room < 0 ? 0 : room / grid_.spacing + 1;
      first = PatchGrid::kMargin + room % grid_.spacing / 2;
    };
    spread(size_.width, grid_.left, grid_.columns);
    spread(size_.height, grid_.top, grid_.rows);
  }

  /// Of the patches that match, on all other frames.
  std::vector<PatchTerm> measure(const Matrix3& view) {
    std::vector<PatchTerm> terms = termsOf(outcomesUnder(view));
    if (terms.empty()) return terms;
    std::vector<double> misfits(terms.size());
    std::ranges::transform(terms, misfits.begin(), &PatchTerm::misfit);
    const auto median = misfits.begin() + std::ssize(misfits) / 2;
    std::ranges::nth_element(misfits, median);
    for (PatchTerm& patch : terms) patch.weight = 1 / (1 + patch.misfit / (kOutlierMisfit * *median + 1e-12));
    return terms;
  }

  /// The view of that model which is nearest to this one over the frame, if any is near.
  std::optional<Matrix3> simplified(const Matrix3& view, MotionModel model) const {
    const std::optional<Matrix3> pose = view.inverse();
    if (!pose) return std::nullopt;
    const Point centre = pose->apply(size_.centre());
    const Matrix3 start = Matrix3::shift(size_.centre().x, size_.centre().y) *
                          Matrix3::scale(1 / step_, 1 / step_) * Matrix3::shift(-centre.x, -centre.y);
    GaussNewtonStep equations(frame_);
    for (const Point corner : corners()) {
      const Point at = (start * *pose).apply(corner);
      equations.add(at, {corner.x - at.x, corner.y - at.y}, {1, 0, 1});
    }
    const std::optional<Matrix3> change = equations.solve(model);
    if (!change || !movesLessThan(*change * start * *pose, kSimplerModelReach)) return std::nullopt;
    return *change * start;
  }

  /// Gauss-Newton iterations. Gives the terms of the last, or none if too few patches match.
  std::vector<PatchTerm> improve(Matrix3& view, MotionModel model) {
    for (int i = 1;; ++i) {
      std::vector<PatchTerm> terms = measure(view);
      const std::optional<Matrix3> step = solve(terms, model);
      if (terms.size() < kFewestJointPatches || !step) return {};
      view = *step * view;
      if (i == kMostJointSteps || movesLessThan(*step, kConvergedJointMove)) return terms;
    }
  }

  /// A score test: whether one step of the richer model explains more of the misfit than noise would.
  bool gainsFrom(const std::vector<PatchTerm>& terms, MotionModel model, MotionModel richer) const {
    double misfit = 0;
    for (const PatchTerm& patch : terms) misfit += patch.weight * patch.misfit;
    const double explained = explainedBy(terms, richer);
    const double noise = (misfit - explained) / (2 * double(terms.size()));
    // Patches that overlap, or that lie on each other, share their noise.
    const double overlap = std::max(1.0, double(PatchGrid::kSide) / grid_.spacing);
    const double repeats = std::max(1.0, double(terms.size()) / grid_.count());
    const int freedoms = 2 * (int(richer) - int(model));
    return explained - explainedBy(terms, model) > kSignificantGain * freedoms * noise * overlap * repeats;
  }

 private:
  /// The grid's on each other frame in turn.
  std::vector<PatchOutcome> outcomesUnder(const Matrix3& view) {
    const size_t count = grid_.count();
    const Buffer buffer = stream_.array<PatchOutcome>(others_.size() * count);
    auto* outcomes = buffer.data<PatchOutcome>();
    std::vector<PatchRequest> requests;
    for (const PosedLuma& other : others_) {
      const std::optional<Matrix3> toOther =
          (view * other.pose * Matrix3::scale(other.luma->step, other.luma->step)).inverse();
      if (!toOther || count == 0) continue;
      grid_.input = other.luma->image.view();
      requests.push_back(
          {grid_, toOther->dividedBy(toOther->depthAt(size_.centre())), outcomes + requests.size() * count});
    }
    if (requests.empty()) return {};
    const Buffer table = stream_.upload<PatchRequest>(requests);
    stream_.run(PatchKernel{table.data<PatchRequest>(), int(requests.size()), grid_.count()});
    return stream_.download(outcomes, requests.size() * count);
  }

  std::vector<PatchTerm> termsOf(const std::vector<PatchOutcome>& outcomes) const {
    constexpr double kToCentre = (PatchGrid::kSide - 1) / 2.0;
    std::vector<PatchTerm> terms;
    for (int i = 0; i < int(outcomes.size()); ++i) {
      const PatchOutcome& own = outcomes[i];
      if (!own.matches) continue;
      const double x = own.residualX, y = own.residualY, xx = own.xx, xy = own.xy, yy = own.yy;
      const double ridge = 1e-3 * (xx + yy);  // A straight edge holds only one direction.
      const double misfit = ((yy + ridge) * x * x - 2 * xy * x * y + (xx + ridge) * y * y) /
                            ((xx + ridge) * (yy + ridge) - xy * xy);
      const int patch = i % grid_.count();
      const Point at{grid_.patchLeft(patch) + kToCentre, grid_.patchTop(patch) + kToCentre};
      if (std::isfinite(misfit)) terms.push_back({at, {{x, y}, {xx, xy, yy}}, misfit});
    }
    return terms;
  }

  std::optional<Matrix3> solve(const std::vector<PatchTerm>& terms, MotionModel model) const {
    GaussNewtonStep equations(frame_);
    for (const auto& [at, term, misfit, weight] : terms) {
      const auto [xx, xy, yy] = term.information;
      equations.add(at, {weight * term.weightedResidual.x, weight * term.weightedResidual.y},
                    {weight * xx, weight * xy, weight * yy});
    }
    return equations.solve(model);
  }

  double explainedBy(const std::vector<PatchTerm>& terms, MotionModel model) const {
    const Matrix3 step = solve(terms, model).value_or(Matrix3());
    double explained = 0;
    for (const auto& [at, term, misfit, weight] : terms) {
      const Point to = step.apply(at);
      explained +=
          weight * (term.weightedResidual.x * (to.x - at.x) + term.weightedResidual.y * (to.y - at.y));
    }
    return explained;
  }

  std::array<Point, 4> corners() const {
    const double right = size_.width - 1, bottom = size_.height - 1;
    return {Point{0, 0}, {right, 0}, {right, bottom}, {0, bottom}};
  }

  bool movesLessThan(const Matrix3& change, double distance) const {
    return std::ranges::all_of(corners(), [&](Point corner) {
      return squaredDistance(change.apply(corner), corner) < distance * distance;
    });
  }

  Stream& stream_;
  std::span<const PosedLuma> others_;
  double step_;
  Size size_;
  Normalisation frame_;
  PatchGrid grid_;
};

std::optional<Matrix3> viewOf(const PosedLuma& frame) {
  return (frame.pose * Matrix3::scale(frame.luma->step, frame.luma->step)).inverse();
}

}  // namespace

LumaLevel lumaForRefinement(Stream& stream, const Shot& shot) {
  const WorkingLuma luma(stream, shot);
  // Halving has smoothed the others.
  return {
      luma.level == 0 ? binomialOf(stream, luma.plane.image(), 1) : copyToHost(stream, luma.plane.image()),
      std::ldexp(1.0, luma.level)};
}

double sharedInformation(Stream& stream, const PosedLuma& frame, const PosedLuma& other) {
  const std::optional<Matrix3> view = viewOf(frame);
  if (!view) return 0;
  double sum = 0;
  for (const PatchTerm& patch : JointGrid(stream, *frame.luma, {&other, 1}).measure(*view))
    sum += patch.term.information.xx + patch.term.information.yy;
  return sum;
}

std::optional<Matrix3> refineJointly(Stream& stream, const PosedLuma& frame,
                                     std::span<const PosedLuma> others, MotionModel model) {
  const std::optional<Matrix3> start = viewOf(frame);
  if (!start) return std::nullopt;
  JointGrid grid(stream, *frame.luma, others);
  for (const MotionModel tried : kModelsByFreedom) {
    if (tried > model) break;
    std::optional<Matrix3> view = tried == model ? start : grid.simplified(*start, tried);
    if (!view) continue;
    const std::vector<PatchTerm> terms = grid.improve(*view, tried);
    const auto isBetter = [&](MotionModel richer) {
      return richer > tried && richer <= model && grid.gainsFrom(terms, tried, richer);
    };
    if (terms.empty() || std::ranges::any_of(kModelsByFreedom, isBetter)) continue;
    return (Matrix3::scale(frame.luma->step, frame.luma->step) * *view).inverse();
  }
  return std::nullopt;
}

}  // namespace warpix
