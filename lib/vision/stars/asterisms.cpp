#include "vision/stars/asterisms.hpp"

#include <array>
#include <numeric>

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// Triangles are made among the brightest so many stars, since the frames need not be equally deep.
constexpr size_t kDepths[] = {12, 35, 100, 200};
/// A star makes triangles with so many of its nearest neighbours.
constexpr size_t kNeighbours = 6;
/// Triangles are alike if their shapes differ by less.
constexpr double kShapeTolerance = 0.012;
/// A guess is scored on the brightest so many stars of the input, and twice as many of the reference.
constexpr size_t kScoredStars = 100;

std::span<const Star> brightest(std::span<const Star> stars, size_t count) {
  return stars.first(std::min(count, stars.size()));
}

/// (a, b) is the longest side, and c lies on its right.
struct Asterism {
  Point a, b;
  /// Where c is, if a is at (0, 0) and b at (1, 0). No similarity changes it.
  Point shape;
};

/// The similarity that takes (0, 0) to a and (1, 0) to b.
Matrix3 frameAlong(Point a, Point b) {
  return {{b.x - a.x, a.y - b.y, a.x, b.y - a.y, b.x - a.x, a.y, 0, 0, 1}};
}

Asterism asterismOf(Point a, Point b, Point c) {
  if (squaredDistance(a, c) > squaredDistance(a, b)) std::swap(b, c);
  if (squaredDistance(b, c) > squaredDistance(a, b)) std::swap(a, c);
  const double length = squaredDistance(a, b);
  const Point shape{((c.x - a.x) * (b.x - a.x) + (c.y - a.y) * (b.y - a.y)) / length,
                    ((c.y - a.y) * (b.x - a.x) - (c.x - a.x) * (b.y - a.y)) / length};
  return shape.y >= 0 ? Asterism{a, b, shape} : Asterism{b, a, {1 - shape.x, -shape.y}};
}

/// By increasing shape.x.
std::vector<Asterism> asterismsOf(std::span<const Star> stars) {
  std::vector<std::array<size_t, 3>> triples;
  for (const size_t depth : kDepths) {
    std::vector<std::pair<double, size_t>> near(std::min(depth, stars.size()));
    const size_t count = std::min(kNeighbours + 1, near.size());
    for (size_t star = 0; star < near.size(); ++star) {
      for (size_t i = 0; i < near.size(); ++i)
        near[i] = {squaredDistance(stars[star].position, stars[i].position), i};
      std::partial_sort(near.begin(), near.begin() + ptrdiff_t(count), near.end());
      for (size_t i = 2; i < count; ++i) {
        for (size_t j = 1; j < i; ++j) {
          std::array triple = {star, near[i].second, near[j].second};
          std::sort(triple.begin(), triple.end());
          triples.push_back(triple);
        }
      }
    }
  }
  std::sort(triples.begin(), triples.end());
  triples.erase(std::unique(triples.begin(), triples.end()), triples.end());
  std::vector<Asterism> asterisms;
  asterisms.reserve(triples.size());
  for (const auto& [a, b, c] : triples)
    asterisms.push_back(asterismOf(stars[a].position, stars[b].position, stars[c].position));
  std::stable_sort(asterisms.begin(), asterisms.end(),
                   [](const Asterism& a, const Asterism& b) { return a.shape.x < b.shape.x; });
  return asterisms;
}

}  // namespace

StarIndex::StarIndex(std::span<const Star> stars) : byX_(stars.size()) {
  std::iota(byX_.begin(), byX_.end(), stars.data());
  std::stable_sort(byX_.begin(), byX_.end(),
                   [](const Star* a, const Star* b) { return a->position.x < b->position.x; });
}

const Star* StarIndex::nearest(Point point, double radius) const {
  const Star* best = nullptr;
  double least = HUGE_VAL;
  forEachNear(point, radius, [&](const Star& star, double squared) {
    if (squared < least) best = &star;
    least = std::min(least, squared);
  });
  return best;
}

std::vector<Matrix3> guessSimilarities(std::span<const Star> input, std::span<const Star> reference,
                                       double radius, size_t count) {
  constexpr double kMaxStarZoom = 4;
  // Bounds the work on a lattice, whose triangles are all alike.
  constexpr size_t kMaxPartners = 24;
  const std::vector<Asterism> targets = asterismsOf(reference);
  const StarIndex index(brightest(reference, 2 * kScoredStars));
  std::vector<const Star*> hits;
  // Distinct partners count, or a guess that shrinks the field would win.
  const auto scoreOf = [&](const Matrix3& map) {
    hits.clear();
    for (const Star& star : brightest(input, kScoredStars)) {
      if (const Star* hit = index.nearest(map.apply(star.position), radius)) hits.push_back(hit);
    }
    std::sort(hits.begin(), hits.end());
    return size_t(std::unique(hits.begin(), hits.end()) - hits.begin());
  };
  std::vector<std::pair<size_t, Matrix3>> best;
  for (const Asterism& source : asterismsOf(input)) {
    const Matrix3 toUnit = frameAlong(source.a, source.b).inverse().value_or(Matrix3());
    const auto isBefore = [&](const Asterism& target) {
      return target.shape.x < source.shape.x - kShapeTolerance;
    };
    size_t partners = 0;
    for (auto target = std::partition_point(targets.begin(), targets.end(), isBefore);
         target != targets.end() && target->shape.x <= source.shape.x + kShapeTolerance &&
         partners < kMaxPartners;
         ++target) {
      if (squaredDistance(source.shape, target->shape) > kShapeTolerance * kShapeTolerance) continue;
      const double zoom =
          std::sqrt(squaredDistance(target->a, target->b) / squaredDistance(source.a, source.b));
      if (!(zoom < kMaxStarZoom && zoom > 1 / kMaxStarZoom)) continue;
      ++partners;
      const Matrix3 map = frameAlong(target->a, target->b) * toUnit;
      const size_t score = scoreOf(map);
      const auto isWorse = [&](const auto& other) { return other.first < score; };
      best.insert(std::find_if(best.begin(), best.end(), isWorse), {score, map});
      if (best.size() > count) best.pop_back();
      // Chance does not place half of the stars of a rich field.
      if (score >= std::max<size_t>(20, std::min(input.size(), kScoredStars) / 2)) return {map};
    }
  }
  std::vector<Matrix3> maps(best.size());
  for (size_t i = 0; i < maps.size(); ++i) maps[i] = best[i].second;
  return maps;
}

}  // namespace warpix
