#include "vision/stitching/adjustment.hpp"

#include <algorithm>
#include <queue>

#include "vision/stitching/areas.hpp"
#include "vision/stitching/sparse_system.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
constexpr int kMostAdjustmentSteps = 40;
/// A richer model has to divide the cost by this.
constexpr double kWorthwhileGain = 1.5;
/// None is tried once the cost is that of errors this small, in pixels, or near that of each link's own
/// matrix.
constexpr double kNegligibleError = 0.05;

/// The change of a map for each parameter, in the order in which the models gain them.
constexpr std::array<std::array<double, 9>, 8> kChanges = {{{0, 0, 1},
                                                            {0, 0, 0, 0, 0, 1},
                                                            {1, 0, 0, 0, 1},
                                                            {0, -1, 0, 1},
                                                            {1, 0, 0, 0, -1},
                                                            {0, 1, 0, 1},
                                                            {0, 0, 0, 0, 0, 0, 1},
                                                            {0, 0, 0, 0, 0, 0, 0, 1}}};

/// How far each of those changes moves a point, in pixels.
std::array<Point, 8> movesOf(const Normalisation& frame, Point point) {
  const auto [u, v] = frame.normalised(point);
  std::array<Point, 8> moves = {
      {{1, 0}, {0, 1}, {u, v}, {-v, u}, {u, -v}, {v, u}, {-u * u, -u * v}, {-u * v, -v * v}}};
  for (Point& move : moves) move = {move.x * frame.scale, move.y * frame.scale};
  return moves;
}

/// In square pixels, with each direction counting as far as the tie is sure of it.
double squaredError(const Tie& tie, const Matrix3& map) {
  const Point at = map.apply(tie.from);
  const double x = tie.to.x - at.x, y = tie.to.y - at.y;
  const auto [xx, xy, yy] = tie.information;
  const double square = (xx * x * x + 2 * xy * x * y + yy * y * y) / tie.weight();
  return map.depthAt(tie.from) > 0 && square < 1e18 ? square : 1e18;
}

/// Charbonnier's loss: the square up to about a pixel, and linear beyond.
double linkCost(const Link& link, const Matrix3& map) {
  double sum = 0;
  for (const Tie& tie : link.ties) sum += tie.weight() * 2 * (std::sqrt(1 + squaredError(tie, map)) - 1);
  return sum;
}

Matrix3 mapUnder(const Poses& poses, const Link& link) {
  return poses[link.second].value().inverse().value_or(Matrix3{{0}}) * poses[link.first].value();
}

/// The map of a model that is nearest to a link's in the middle of its ties.
Matrix3 simplified(const Link& link, MotionModel model) {
  if (model == MotionModel::Homography) return link.matrix;
  Point middle;
  for (const Tie& tie : link.ties) middle = {middle.x + tie.from.x, middle.y + tie.from.y};
  middle = {middle.x / double(link.ties.size()), middle.y / double(link.ties.size())};
  const Matrix3 m = tangentAt(link.matrix, middle);
  if (model == MotionModel::Affine) return m;
  const bool turns = model == MotionModel::Similarity;
  const double cosine = turns ? (m[0] + m[4]) / 2 : 1, sine = turns ? (m[3] - m[1]) / 2 : 0;
  const auto [x, y] = m.apply(middle);
  return Matrix3{{cosine, -sine, x, sine, cosine, y, 0, 0, 1}} * Matrix3::shift(-middle.x, -middle.y);
}

class Adjuster {
 public:
  Adjuster(Views views, std::span<const Link> links, int anchor) : links_(links), anchor_(anchor) {
    for (const View* view : views)
      frames_.push_back(
          Normalisation::around(view->size().centre(), view->size().width + view->size().height));
  }

  /// Along the tree of the heaviest links (Prim 1957).
  Poses chained(MotionModel model) const {
    const LinkGraph graph(frames_.size(), links_);
    Poses poses(frames_.size());
    std::priority_queue<std::pair<double, const Link*>> frontier;
    const auto place = [&](int image, const Matrix3& pose) {
      poses[image] = pose;
      for (const Link* link : graph.linksAt(image)) frontier.emplace(link->weight(), link);
    };
    place(anchor_, {});
    while (!frontier.empty()) {
      const Link& link = *frontier.top().second;
      frontier.pop();
      const Matrix3 map = simplified(link, model);
      if (!poses[link.first]) place(link.first, poses[link.second].value() * map);
      if (!poses[link.second]) place(link.second, poses[link.first].value() * reversed(map));
    }
    return poses;
  }

  double cost(const Poses& poses) const {
    double sum = 0;
    for (const Link& link : links_) sum += poses[link.first] ? linkCost(link, mapUnder(poses, link)) : 0;
    return sum;
  }

  Poses improved(Poses poses, MotionModel model) const {
    const int count = 2 * int(model);
    double least = cost(poses), damping = 1e-9;
    for (int step = 0; step < kMostAdjustmentSteps; ++step) {
      const SparseSystem system = equationsAt(poses, count);
      const double before = least;
      for (; damping < 10; damping *= 30) {
        Poses next = moved(poses, system, count, damping);
        const double nextCost = cost(next);
        if (nextCost < least) {
          poses = std::move(next);
          least = nextCost;
        }
        if (nextCost <= before * (1 + 1e-9)) break;
      }
      damping /= 30;
      if (least >= before * (1 - 1e-4)) break;
    }
    return poses;
  }

 private:
  /// For a change of each pose that comes before it, in the image's own frame.
  SparseSystem equationsAt(const Poses& poses, int count) const {
    SparseSystem system(frames_.size(), links_, count);
    for (const Link& link : links_) {
      if (!poses[link.first]) continue;
      const Matrix3 map = mapUnder(poses, link);
      std::vector<int> unknowns;
      for (const int image : {link.first, link.second}) {
        for (int k = 0; k < count; ++k) unknowns.push_back(system.unknownOf(image, k));
      }
      for (const Tie& tie : link.ties) {
        if (!(map.depthAt(tie.from) > 0)) continue;
        const Point at = map.apply(tie.from);
        const Matrix3 t = tangentAt(map, tie.from);
        const auto own = movesOf(frames_[link.first], tie.from), other = movesOf(frames_[link.second], at);
        const double robust = 1 / std::sqrt(1 + squaredError(tie, map));
        const auto addAlong = [&](Point axis, double weight) {
          const Point back{axis.x * t[0] + axis.y * t[3], axis.x * t[1] + axis.y * t[4]};
          std::array<double, 16> factors = {};
          for (int k = 0; k < count; ++k) {
            if (link.first != anchor_) factors[k] = back.x * own[k].x + back.y * own[k].y;
            if (link.second != anchor_) factors[count + k] = -(axis.x * other[k].x + axis.y * other[k].y);
          }
          system.add(unknowns, factors, axis.x * (tie.to.x - at.x) + axis.y * (tie.to.y - at.y),
                     robust * weight);
        };
        // The two independent directions of the information matrix.
        const auto [xx, xy, yy] = tie.information;
        addAlong({1, xy / xx}, xx);
        addAlong({0, 1}, yy - xy * xy / xx);
      }
    }
    return system;
  }

  Poses moved(Poses poses, const SparseSystem& system, int count, double damping) const {
    const std::vector<double> solution = system.solve(damping);
    for (int image = 0; image < int(poses.size()); ++image) {
      if (!poses[image] || image == anchor_) continue;
      Matrix3 change;
      for (int k = 0; k < count; ++k) {
        for (int i = 0; i < 9; ++i) change.values[i] += solution[system.unknownOf(image, k)] * kChanges[k][i];
      }
      poses[image] =
          poses[image].value() * (frames_[image].toPixels() * change * frames_[image].fromPixels());
    }
    return poses;
  }

  std::span<const Link> links_;
  int anchor_;
  std::vector<Normalisation> frames_;
};

}  // namespace

Adjustment adjustPoses(Views views, std::span<const Link> links, int anchor, MotionModel richest) {
  const Adjuster adjuster(views, links, anchor);
  Adjustment best{adjuster.improved(adjuster.chained(MotionModel::Shift), MotionModel::Shift)};
  double negligible = 0, unavoidable = 0;
  for (const Link& link : links) {
    if (!best.poses[link.first]) continue;
    negligible += link.weight() * kNegligibleError * kNegligibleError;
    unavoidable += linkCost(link, link.matrix);
  }
  Poses latest = best.poses;
  for (int kind = 2; kind <= int(richest); ++kind) {
    const double cost = adjuster.cost(best.poses);
    if (cost < negligible + kWorthwhileGain * unavoidable) break;
    const auto model = MotionModel(kind);
    Poses chain = adjuster.chained(model);
    latest = adjuster.improved(adjuster.cost(chain) < adjuster.cost(latest) ? chain : latest, model);
    if (kWorthwhileGain * adjuster.cost(latest) < cost) best = {latest, model};
  }
  return best;
}

double misfitOf(const Link& link, const Poses& poses) {
  if (!poses[link.first]) return 0;
  const Matrix3 map = mapUnder(poses, link);
  double sum = 0;
  for (const Tie& tie : link.ties) sum += tie.weight() * squaredError(tie, map);
  return std::sqrt(sum / link.weight());
}

}  // namespace warpix::stitching
