#include "vision/stitching/linking.hpp"

#include <algorithm>
#include <mutex>

#include "vision/estimation/robust_fit.hpp"
#include "vision/features/matching.hpp"
#include "vision/stitching/areas.hpp"
#include "vision/stitching/overlap_fit.hpp"
#include "vision/stitching/tile_shifts.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
/// The pairs that each group may propose in one round of matching.
constexpr int kProposals = 3;
/// In pixels of the reduced images.
constexpr double kMatchThreshold = 2;
constexpr int64_t kMatchIterations = 3000;
/// With so many inliers the pixels need only agree roughly, and with twice as many not at all.
constexpr size_t kFirmMatches = 30;
constexpr size_t kLeastTies = 4;
constexpr double kMostContraryShare = 0.5;
/// Of the overlap's width and height.
constexpr double kLargestOverlay = 0.7;
constexpr int kMostOverlays = 2;
/// What resampling and vignetting leave between tiles without noise.
constexpr double kNegligibleResidual = 0.02;
/// What rounding leaves between copies of one image.
constexpr double kRoundingResidual = 1e-6;
/// The search by correlation ends after this many vain pairs in a row for each image.
constexpr size_t kVainPairs = 64;
/// The largest overlaps of an image that are measured, and the least share of it that one must have.
constexpr size_t kMostNeighbours = 8;
constexpr double kLeastOverlap = 0.03;

/// Whether the pixels bear out a place that is likely for other reasons.
bool agreesRoughly(const OverlapFit& fit) {
  return fit.ties.size() >= kLeastTies && fit.contrastShare > 0.5 &&
         (fit.residual < 0.5 || fit.differsByNoise());
}

/// Whether they bear it out by themselves. They must fix it both ways, to a fraction of `step` pixels, which
/// rules out two straight edges.
bool agreesClosely(const OverlapFit& fit, double step) {
  double xx = 0, xy = 0, yy = 0;
  for (const Tie& tie : fit.ties) {
    xx += tie.information.xx;
    xy += tie.information.xy;
    yy += tie.information.yy;
  }
  const double weakest = (xx + yy) / 2 - std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
  return agreesRoughly(fit) && fit.contrastShare > 0.8 && weakest * step * step > 30 &&
         (fit.residual < 0.25 || fit.differsByNoise());
}

bool showsOtherThings(const OverlapFit& fit) { return fit.residual > 0.7 && fit.differsInContent(); }

Link linkOf(int first, int second, const OverlapFit& fit) {
  return {first, second, fit.matrix, fit.ties,
          (fit.residual * fit.smoothness + 1e-3) / double(fit.ties.size())};
}

/// The simplest model that loses few inliers, since a richer one swings about in a narrow overlap.
Fit simplestFit(Stream& stream, std::span<const PointPair> pairs, MotionModel model, double threshold) {
  Fit best;
  for (int kind = 1; kind <= int(model) && 10 * best.inlierCount < 9 * pairs.size(); ++kind) {
    Fit fit = fitModel(stream, pairs,
                       {.model = MotionModel(kind),
                        .threshold = threshold,
                        .iterations = kMatchIterations,
                        .matchedInImages = true});
    if (fit.matrix && 10 * fit.inlierCount > 11 * best.inlierCount) best = std::move(fit);
  }
  return best;
}

/// Whether the matches are those of a logo or the like. They then stand still or lie in one patch, which a
/// shore between water and clouds does not, and the rest differs. With both signs a small difference is
/// enough.
bool sitsOnOverlay(const Link& link, const OverlapFit& fit, const View& first, const View& second) {
  Polygon points;
  size_t stillPoints = 0;
  for (const Tie& tie : link.ties) {
    points.push_back(tie.to);
    if (standsStill(tie.from, tie.to, second.featureStep)) ++stillPoints;
  }
  const Box patch = Box::around(points),
            overlap = Box::around(overlapOn(first.size(), link.matrix, second.size()));
  const bool still = 2 * stillPoints > points.size();
  const bool compact =
      patch.width < kLargestOverlay * overlap.width && patch.height < kLargestOverlay * overlap.height;
  return link.contested ? still || compact
                        : still && compact && fit.residual > kRoundingResidual && !fit.differsByNoise();
}

/// Takes the matches that fit best out of `pairs`, which are in pixels of `step`, and makes them the link's.
bool takeInliers(Stream& stream, std::vector<PointPair>& pairs, double step, MotionModel model, Link& link) {
  const Fit fit = simplestFit(stream, pairs, model, kMatchThreshold);
  if (!fit.matrix) return false;
  const Matrix3 grow = Matrix3::scale(step, step);
  const double weight = 1 / (step * step);
  std::vector<PointPair> others;
  link.ties.clear();
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (fit.inlierMask[i] != 0) {
      link.ties.push_back({grow.apply(pairs[i].from), grow.apply(pairs[i].to), {weight, 0, weight}});
    } else {
      others.push_back(pairs[i]);
    }
  }
  pairs = std::move(others);
  link.matrix = grow * *fit.matrix * Matrix3::scale(1 / step, 1 / step);
  link.matrix = link.matrix.dividedBy(link.matrix.depthAt(link.ties[0].from));
  return true;
}

std::optional<Link> matchViews(Stream& stream, Views views, int first, int second, MotionModel model) {
  const View &a = *views[first], &b = *views[second];
  if (a.keypoints.empty() || b.keypoints.empty()) return std::nullopt;
  const Features from = a.features(), to = b.features();
  std::vector<PointPair> pairs =
      pointsOf(from, to, matchDescriptors(stream, {stream, from.descriptors}, {stream, to.descriptors}));
  // What stands still is on the sensor, unless it is a fair part of all that the images show.
  const auto isStill = [&](const PointPair& pair) { return standsStill(pair.from, pair.to, b.featureStep); };
  if (4 * size_t(std::ranges::count_if(pairs, isStill)) < b.keypoints.size()) std::erase_if(pairs, isStill);

  const double step = std::max(a.featureStep, b.featureStep);
  const Matrix3 shrink = Matrix3::scale(1 / step, 1 / step);
  for (PointPair& pair : pairs) pair = {shrink.apply(pair.from), shrink.apply(pair.to)};
  Link link{first, second};
  for (int overlays = 0; overlays <= kMostOverlays && takeInliers(stream, pairs, step, model, link);
       ++overlays) {
    const bool firm = link.ties.size() >= kFirmMatches;
    // A free fit shows how far off a model is that is too simple, but would also bend to suit a look-alike.
    const OverlapFit fine = fitOverlap(a.image, b.image, link.matrix, kMatchThreshold * step,
                                       firm ? MotionModel::Homography : model);
    link.contested = fine.contraryShare > kMostContraryShare;
    if (sitsOnOverlay(link, fine, a, b)) continue;
    if (firm && agreesRoughly(fine)) return Link{first, second, fine.matrix, fine.ties, 0, link.contested};
    if (!link.contested && agreesClosely(fine, 2 * b.featureStep)) return linkOf(first, second, fine);
    return link.ties.size() >= 2 * kFirmMatches ? std::optional(link) : std::nullopt;
  }
  return std::nullopt;
}

Matrix3 between(const Poses& poses, int from, int to) {
  return reversed(poses[to].value()) * poses[from].value();
}

}  // namespace

/// Adds what `find(stream, first, second)` gives for each pair, in their order, and says whether that is
/// anything.
template <class Find>
bool LinkSearch::addLinks(const PairList& pairs, const Find& find) {
  std::vector<std::optional<Link>> found(pairs.size());
  workers_.forEach(pairs.size(), kOverlapFitBytes, [&](Stream& stream, size_t i) {
    found[i] = find(stream, pairs[i].first, pairs[i].second);
  });
  const size_t before = links_.size();
  for (std::optional<Link>& link : found) {
    if (link) links_.push_back(std::move(*link));
  }
  return links_.size() > before;
}

bool LinkSearch::addMatches(PairList pairs) {
  std::erase_if(pairs, [&](std::pair<int, int> pair) { return matched_.contains(pair); });
  matched_.insert(pairs.begin(), pairs.end());
  return addLinks(pairs,
                  [&](Stream& stream, int a, int b) { return matchViews(stream, views_, a, b, model_); });
}

void LinkSearch::byFeatures() {
  // A round without a link is followed by a wider one, and a second such round ends the search.
  for (int proposals = kProposals; proposals <= 4 * kProposals;) {
    const std::vector<int> groups = LinkGraph(views_.size(), links_).groups();
    std::vector<int> proposed(views_.size());
    PairList pairs;
    for (const auto [first, second, votes] : candidates_) {
      const int a = groups[first], b = groups[second];
      if (a != b && !matched_.contains({first, second}) && std::min(proposed[a]++, proposed[b]++) < proposals)
        pairs.emplace_back(first, second);
    }
    if (!addMatches(std::move(pairs))) proposals *= 4;
  }
}

void LinkSearch::byCorrelation() {
  UsualShifts usual(views_, links_);
  const auto correlated = [&](Stream&, int first, int second) -> std::optional<Link> {
    const View &a = *views_[first], &b = *views_[second];
    for (const auto [x, y] : likelyShifts(a, b, usual)) {
      const OverlapFit fit = fitOverlap(a.image, b.image, Matrix3::shift(x, y), a.detailStep, model_);
      if (agreesClosely(fit, a.detailStep / 2.0) &&
          (fit.residual < kNegligibleResidual || !fit.differsInContent()))
        return linkOf(first, second, fit);
    }
    return std::nullopt;
  };
  std::vector<int> groups = LinkGraph(views_.size(), links_).groups();
  const int count = int(views_.size());
  size_t vain = 0;
  for (int distance = 1; distance < count && vain < kVainPairs * views_.size(); ++distance) {
    PairList pairs;
    for (int a = 0, b = distance; b < count; ++a, ++b) {
      if (groups[a] != groups[b] && views_[a]->size() == views_[b]->size() &&
          correlated_.emplace(a, b).second)
        pairs.emplace_back(a, b);
    }
    vain += pairs.size();
    if (!addLinks(pairs, correlated)) continue;
    groups = LinkGraph(views_.size(), links_).groups();
    usual = UsualShifts(views_, links_);
    vain = 0;
  }
}

PairList LinkSearch::unlinkedOverlaps(const Poses& poses) const {
  std::vector<std::pair<int, Box>> placed;
  for (int i = 0; i < int(views_.size()); ++i) {
    if (poses[i]) placed.emplace_back(i, Box::around(mappedOutline(views_[i]->size(), poses[i].value())));
  }
  std::set<std::pair<int, int>> wanted;
  for (const auto& [image, box] : placed) {
    const Size size = views_[image]->size();
    std::vector<std::pair<double, int>> overlaps;
    for (const auto& [other, otherBox] : placed) {
      if (other == image || box.within(otherBox).empty()) continue;
      const double area = areaOf(overlapOn(views_[other]->size(), between(poses, other, image), size));
      if (area > kLeastOverlap * Box::of(size).area()) overlaps.emplace_back(area, other);
    }
    std::ranges::sort(overlaps, std::greater());
    overlaps.resize(std::min(overlaps.size(), kMostNeighbours));
    for (const auto& [area, other] : overlaps) wanted.emplace(std::min(image, other), std::max(image, other));
  }
  for (const Link& link : links_) wanted.erase({link.first, link.second});
  return {wanted.begin(), wanted.end()};
}

PairList LinkSearch::byPoses(const Poses& poses) {
  std::set<std::pair<int, int>> conflicts;
  std::mutex mutex;
  addLinks(unlinkedOverlaps(poses), [&](Stream&, int first, int second) -> std::optional<Link> {
    const View &a = *views_[first], &b = *views_[second];
    const OverlapFit fit =
        fitOverlap(a.image, b.image, between(poses, first, second), 4.0 * b.featureStep, model_);
    if (agreesRoughly(fit)) return linkOf(first, second, fit);
    const std::lock_guard lock(mutex);
    if (showsOtherThings(fit)) conflicts.emplace(first, second);
    return std::nullopt;
  });
  // The poses may only have drifted beyond the pixels' reach, around a long loop.
  addMatches({conflicts.begin(), conflicts.end()});
  for (const Link& link : links_) conflicts.erase({link.first, link.second});
  return {conflicts.begin(), conflicts.end()};
}

}  // namespace warpix::stitching
