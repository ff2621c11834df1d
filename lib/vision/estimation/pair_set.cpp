#include "vision/estimation/pair_set.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/ransac/search.hpp"

namespace warpix {
namespace {

using PairSide = Point PointPair::*;

/// The median, and the width of an even spread with the same middle 80%. Repeated values count once.
std::pair<double, double> centreAndWidth(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const size_t tail = values.size() / 10;
  return {values[values.size() / 2], (values[values.size() - 1 - tail] - values[tail]) / 0.8};
}

PointLayout layoutOf(const PairSet& set, PairSide side) {
  constexpr size_t kSampled = 256;
  std::vector<double> xs, ys;
  for (size_t i = 0; i < std::min(kSampled, set.order.size()); ++i) {
    xs.push_back((set.pairs[set.order[i]].*side).x);
    ys.push_back((set.pairs[set.order[i]].*side).y);
  }
  const auto [x, width] = centreAndWidth(std::move(xs));
  const auto [y, height] = centreAndWidth(std::move(ys));
  const double extent = std::max(width, height) > 0 ? std::max(width, height) : 1;
  return {Normalisation::around({x, y}, extent), extent,
          extent * std::max(std::min(width, height), extent / 10)};
}

/// For each pair, how many have their point of this side in the same cell of a grid.
std::vector<uint32_t> cellCountsOf(std::span<const PointPair> pairs, PairSide side, double cellSide) {
  const auto cellAlong = [&](double value) { return bitCast<uint64_t>(std::floor(value / cellSide + 0.5)); };
  std::vector<uint64_t> cells(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i)
    cells[i] = hashOf(hashOf(cellAlong((pairs[i].*side).x), 0) ^ cellAlong((pairs[i].*side).y), 0);
  // A slot holds 1 plus the first pair of a cell, at which that cell is counted.
  std::vector<uint32_t> slots(std::bit_ceil(4 * pairs.size()));
  std::vector<uint32_t> counts(pairs.size());
  std::vector<uint32_t> result(pairs.size());
  for (uint32_t i = 0; i < pairs.size(); ++i) {
    size_t slot = cells[i] & (slots.size() - 1);
    while (slots[slot] != 0 && cells[slots[slot] - 1] != cells[i]) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == 0) slots[slot] = i + 1;
    ++counts[result[i] = slots[slot] - 1];
  }
  for (uint32_t& first : result) first = counts[first];
  return result;
}

}  // namespace

Point centroidOf(std::span<const PointPair> pairs, PairSide side) {
  Point sum;
  for (const PointPair& pair : pairs) sum = {sum.x + (pair.*side).x, sum.y + (pair.*side).y};
  return {sum.x / double(pairs.size()), sum.y / double(pairs.size())};
}

PointSpread spreadOf(std::span<const PointPair> pairs, PairSide side) {
  const Point centre = centroidOf(pairs, side);
  double xx = 0, xy = 0, yy = 0;
  for (const PointPair& pair : pairs) {
    const Point offset{(pair.*side).x - centre.x, (pair.*side).y - centre.y};
    xx += offset.x * offset.x;
    xy += offset.x * offset.y;
    yy += offset.y * offset.y;
  }
  const double excess = std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
  const auto deviation = [&](double sum) { return std::sqrt(std::max(sum, 0.0) / double(pairs.size())); };
  return {deviation((xx + yy) / 2 + excess), deviation((xx + yy) / 2 - excess)};
}

PairSet::PairSet(std::span<const PointPair> givenPairs, MotionModel model, double threshold, uint64_t seed)
    : pairs(givenPairs), order(pairs.size()), weights(pairs.size()) {
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[(hashOf(~seed, i) >> 32) * (i + 1) >> 32]);

  from = layoutOf(*this, &PointPair::from);
  to = layoutOf(*this, &PointPair::to);
  // A shift stays a shift only if both sides are normalised by the same scale.
  if (model == MotionModel::Shift) from.frame.scale = to.frame.scale;
  // Coordinates need not be in pixels, so the threshold may be large compared with their extent.
  to.resolution = std::min(threshold, to.extent / 50);
  from.resolution = to.resolution * from.extent / to.extent;

  const std::vector<uint32_t> fromCounts = cellCountsOf(pairs, &PointPair::from, from.resolution);
  const std::vector<uint32_t> toCounts = cellCountsOf(pairs, &PointPair::to, to.resolution);
  for (size_t i = 0; i < pairs.size(); ++i) {
    weights[i] = 1.0F / float(std::max(fromCounts[i], toCounts[i]));
    totalWeight += weights[i];
  }
}

std::vector<float> PairSet::kernelArrays() const {
  // A pair must still score something, however many share its point.
  constexpr float kMinWeight = 4;
  const size_t padded = PairArrays{nullptr, int(pairs.size())}.padded();
  const auto narrowed = [](double value) { return float(clampTo(value, -1e9, 1e9)); };
  std::vector<float> values(PairArrays::kArrays * padded);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Point source = from.frame.normalised(pairs[order[i]].from);
    const Point target = to.frame.normalised(pairs[order[i]].to);
    values[PairArrays::X1 * padded + i] = narrowed(source.x);
    values[PairArrays::Y1 * padded + i] = narrowed(source.y);
    values[PairArrays::X2 * padded + i] = narrowed(target.x);
    values[PairArrays::Y2 * padded + i] = narrowed(target.y);
    values[PairArrays::Weight * padded + i] =
        std::max(weights[order[i]] * PairArrays::kFullWeight, kMinWeight);
  }
  return values;
}

std::vector<double> PairSet::kernelColumns() const {
  const size_t count = pairs.size();
  std::vector<double> values(PairColumns::kColumns * count);
  for (size_t i = 0; i < count; ++i) {
    values[PairColumns::FromX * count + i] = pairs[i].from.x;
    values[PairColumns::FromY * count + i] = pairs[i].from.y;
    values[PairColumns::ToX * count + i] = pairs[i].to.x;
    values[PairColumns::ToY * count + i] = pairs[i].to.y;
    values[PairColumns::Weight * count + i] = weights[i];
  }
  return values;
}

}  // namespace warpix
