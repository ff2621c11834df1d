#include "vision/stitching/linking.hpp"

#include <algorithm>
#include <set>

#include "vision/estimation/robust_fit.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/correlation.hpp"
#include "vision/stitching/areas.hpp"
#include "vision/stitching/candidates.hpp"
#include "vision/stitching/overlap_fit.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
/// The pairs that each group may propose in one round of matching.
constexpr int kProposals = 3;
/// In pixels of the reduced images.
constexpr double kMatchThreshold = 2;
constexpr int64_t kMatchIterations = 3000;
/// So many inliers are a link even if the pixels cannot be compared.
constexpr size_t kSelfEvidentInliers = 30;
constexpr size_t kLeastTies = 3;
/// A peak of the correlation must be this many standard deviations high, and so many times any other.
constexpr float kLeastPeak = 5.5F;
constexpr float kPeakLead = 1.3F;
/// The search by correlation ends after this many vain pairs in a row for each image.
constexpr size_t kVainPairs = 64;
/// The largest overlaps of an image that are measured, and the least share of it that one must have.
constexpr size_t kMostNeighbours = 8;
constexpr double kLeastOverlap = 0.02;

using PairList = std::vector<std::pair<int, int>>;

/// Adds what `find(stream, first, second)` gives for each pair, in their order, and says whether that is anything.
template <class Find>
bool addLinks(Workers& workers, const PairList& pairs, std::vector<Link>& links, const Find& find) {
  std::vector<std::optional<Link>> found(pairs.size());
  workers.forEach(pairs.size(), kOverlapFitBytes,
                  [&](Stream& stream, size_t i) { found[i] = find(stream, pairs[i].first, pairs[i].second); });
  const size_t before = links.size();
  for (std::optional<Link>& link : found) {
    if (link) links.push_back(std::move(*link));
  }
  return links.size() > before;
}

/// The simplest model that loses few inliers, since a richer one swings about in a narrow overlap.
Fit simplestFit(Stream& stream, std::span<const PointPair> pairs, MotionModel model, double threshold) {
  Fit best;
  for (int kind = 1; kind <= int(model) && 10 * best.inlierCount < 9 * pairs.size(); ++kind) {
    Fit fit = fitModel(stream, pairs,
                       {.model = MotionModel(kind), .threshold = threshold, .iterations = kMatchIterations,
                        .matchedInImages = true});
    if (fit.matrix && 10 * fit.inlierCount > 11 * best.inlierCount) best = std::move(fit);
  }
  return best;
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
  const Matrix3 shrink = Matrix3::scale(1 / step, 1 / step), grow = Matrix3::scale(step, step);
  for (PointPair& pair : pairs) pair = {shrink.apply(pair.from), shrink.apply(pair.to)};
  const Fit fit = simplestFit(stream, pairs, model, kMatchThreshold);
  if (!fit.matrix) return std::nullopt;
  Link link{first, second};
  const double weight = 1 / (step * step);
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (fit.inlierMask[i] != 0)
      link.ties.push_back({grow.apply(pairs[i].from), grow.apply(pairs[i].to), {weight, 0, weight}});
  }
  link.matrix = grow * *fit.matrix * shrink;
  link.matrix = link.matrix.dividedBy(link.matrix.depthAt(link.ties[0].from));

  OverlapFit fine = fitOverlap(a.image, b.image, link.matrix, kMatchThreshold * step, model);
  if (fine.ties.size() >= kLeastTies && fine.contrastShare > 0.3)
    return Link{first, second, fine.matrix, std::move(fine.ties)};
  return fit.inlierCount >= kSelfEvidentInliers ? std::optional(link) : std::nullopt;
}

/// The shift from one plane onto another of its size, if one stands out.
std::optional<Point> outstandingShift(const Plane& moved, const Plane& fixed) {
  const int width = moved.width(), height = moved.height();
  const Plane sums = correlate(moved, fixed, {2 * width, 2 * height}, Correlation::Plain);
  // Over the root of the overlap's area, chance is alike at every shift. The edges hold no detail.
  const Plane scores = Plane::of({2 * width - 1, 2 * height - 1}, [&](int x, int y) {
    const int dx = x + 1 - width, dy = y + 1 - height;
    const int columns = width - std::abs(dx) - 2, rows = height - std::abs(dy) - 2;
    if (std::min(columns, rows) < 3 || std::max(std::abs(dx), std::abs(dy)) < 3) return 0.0F;
    return sums[dy & (sums.height() - 1)][dx & (sums.width() - 1)] / std::sqrt(float(columns * rows));
  });
  int peakX = 0, peakY = 0;
  float peak = 0;
  for (int y = 0; y < scores.height(); ++y) {
    const float* highest = std::max_element(scores[y], scores[y] + scores.width());
    if (*highest > peak) std::tie(peak, peakX, peakY) = std::tuple(*highest, int(highest - scores[y]), y);
  }
  if (!(peak > kLeastPeak * std::sqrt((scores * scores).mean()))) return std::nullopt;
  for (int y = 0; y < scores.height(); ++y) {
    for (int x = 0; x < scores.width(); ++x) {
      if (kPeakLead * scores[y][x] > peak && std::max(std::abs(x - peakX), std::abs(y - peakY)) > 2)
        return std::nullopt;
    }
  }
  return Point{double(peakX + 1 - width), double(peakY + 1 - height)};
}

/// A link that only the pixels vouch for, so most of their contrast has to agree.
std::optional<Link> confirmedLink(Views views, int first, int second, const Matrix3& start, double reach,
                                  MotionModel model, double leastCellShare) {
  OverlapFit fit = fitOverlap(views[first]->image, views[second]->image, start, reach, model);
  if (fit.ties.size() < kLeastTies || fit.contrastShare < 0.5 || fit.cellShare < leastCellShare) return std::nullopt;
  return Link{first, second, fit.matrix, std::move(fit.ties)};
}

}  // namespace

void linkByFeatures(Workers& workers, Views views, MotionModel model, std::vector<Link>& links) {
  std::vector<Candidate> candidates = rankPairs(workers, views);
  // A round without a link is followed by a wider one, and a second such round ends the search.
  for (int proposals = kProposals; proposals <= 4 * kProposals;) {
    const std::vector<int> groups = LinkGraph(views.size(), links).groups();
    std::vector<int> proposed(views.size());
    std::vector<Candidate> waiting;
    PairList pairs;
    for (const Candidate& pair : candidates) {
      const int a = groups[pair.first], b = groups[pair.second];
      if (a == b) continue;
      if (std::min(proposed[a]++, proposed[b]++) < proposals) {
        pairs.emplace_back(pair.first, pair.second);
      } else {
        waiting.push_back(pair);
      }
    }
    candidates = std::move(waiting);
    const auto match = [&](Stream& stream, int a, int b) { return matchViews(stream, views, a, b, model); };
    if (!addLinks(workers, pairs, links, match)) proposals *= 4;
  }
}

void linkByCorrelation(Workers& workers, Views views, MotionModel model, std::vector<Link>& links) {
  const auto correlated = [&](Stream&, int first, int second) -> std::optional<Link> {
    const std::optional<Point> shift = outstandingShift(views[first]->detail, views[second]->detail);
    if (!shift) return std::nullopt;
    const double step = views[first]->detailStep;
    return confirmedLink(views, first, second, Matrix3::shift(shift->x * step, shift->y * step), step, model, 0.3);
  };
  std::vector<int> groups = LinkGraph(views.size(), links).groups();
  const int count = int(views.size());
  size_t vain = 0;
  for (int distance = 1; distance < count && vain < kVainPairs * views.size(); ++distance) {
    PairList pairs;
    for (int a = 0, b = distance; b < count; ++a, ++b) {
      if (groups[a] != groups[b] && views[a]->size() == views[b]->size()) pairs.emplace_back(a, b);
    }
    vain += pairs.size();
    if (!addLinks(workers, pairs, links, correlated)) continue;
    groups = LinkGraph(views.size(), links).groups();
    vain = 0;
  }
}

void linkByPoses(Workers& workers, Views views, std::span<const std::optional<Matrix3>> poses, MotionModel model,
                 std::vector<Link>& links) {
  std::vector<std::pair<int, Box>> placed;
  for (int i = 0; i < int(views.size()); ++i) {
    if (!poses[i]) continue;
    Polygon outline = outlineOf(views[i]->size());
    for (Point& corner : outline) corner = poses[i].value().apply(corner);
    placed.emplace_back(i, Box::around(outline));
  }
  const auto between = [&](int from, int to) { return reversed(poses[to].value()) * poses[from].value(); };
  std::set<std::pair<int, int>> wanted;
  for (const auto& [image, box] : placed) {
    const Size size = views[image]->size();
    std::vector<std::pair<double, int>> overlaps;
    for (const auto& [other, otherBox] : placed) {
      if (other == image || box.within(otherBox).empty()) continue;
      const double area = areaOf(overlapOn(views[other]->size(), between(other, image), size));
      if (area > kLeastOverlap * Box::of(size).area()) overlaps.emplace_back(area, other);
    }
    std::ranges::sort(overlaps, std::greater());
    overlaps.resize(std::min(overlaps.size(), kMostNeighbours));
    for (const auto& [area, other] : overlaps) wanted.emplace(std::min(image, other), std::max(image, other));
  }
  for (const Link& link : links) wanted.erase({link.first, link.second});
  addLinks(workers, PairList(wanted.begin(), wanted.end()), links, [&](Stream&, int first, int second) {
    return confirmedLink(views, first, second, between(first, second), 4.0 * views[second]->featureStep, model, 0);
  });
}

}  // namespace warpix::stitching
