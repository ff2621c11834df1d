#include "vision/stitching/overlap_fit.hpp"

#include <algorithm>

#include "kernels/common/elementary.hpp"
#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/stitching/reduced_luma.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values.
constexpr double kMostOverlapPixels = 1e6;
/// Larger overlaps are sampled more thinly.
constexpr double kOverlapSamples = 12000;
constexpr double kMostCells = 64;
constexpr double kLeastCellPixels = 500;
/// A coarser level is used only while the overlap is so many of its pixels wide.
constexpr int kLeastOverlapSide = 16;
/// Pixels this near an edge depend on the blur's border.
constexpr int kBlurMargin = 2;
constexpr int kMostOverlapSteps = 8;
/// A cell agrees if its correlation is this many standard deviations of chance, and its slopes correlate so
/// well.
constexpr double kCellSignificance = 3.5;
constexpr double kLeastCoherence = 0.2;
/// A cell holds detail if its variance is so many times that of noise with its slopes.
constexpr double kLeastDetail = 1.3;
constexpr double kContraryCorrelation = 0.4;
/// Of the variance of the cells that are alike. What is fainter may be grain or the blocks of JPEG.
constexpr double kFaintVariance = 0.005;
/// No tie counts as more precise, in pixels of its level.
constexpr double kTiePrecision = 0.03;

/// Sums of products over a cell.
struct CellSums {
  /// The plane of brightness, the slopes of the fixed image, that image, and the moved one.
  enum Signal { One, U, V, X, Y, Fixed, Moved, kSignals };

  /// The lower triangle.
  double products[kSignals][kSignals] = {};
  /// Of the fixed image's differences across the cell's pixels, the moved one's, and both.
  double fixedSlopes = 0, movedSlopes = 0, sharedSlopes = 0, slopeCount = 0;

  /// Replaces the later signals by their residuals after regression on this one.
  void regressOut(Signal signal) {
    if (!(products[signal][signal] > 1e-9)) return;
    for (int i = signal + 1; i < kSignals; ++i) {
      const double slope = products[i][signal] / products[signal][signal];
      for (int j = signal + 1; j <= i; ++j) products[i][j] -= slope * products[j][signal];
    }
  }
};

struct CellVariances {
  double fixed = 0;
  double moved = 0;
};

double contraryShareOf(std::span<const CellVariances> alike, std::span<const CellVariances> contrary) {
  CellVariances faint;
  for (const CellVariances& cell : alike) {
    faint.fixed += kFaintVariance * cell.fixed / double(alike.size());
    faint.moved += kFaintVariance * cell.moved / double(alike.size());
  }
  const auto count = double(std::ranges::count_if(contrary, [&](const CellVariances& cell) {
    return cell.fixed > faint.fixed || cell.moved > faint.moved;
  }));
  return count == 0 ? 0 : count / (count + double(alike.size()));
}

/// The overlap at one resolution. Maps are between the full images.
class OverlapLevel {
 public:
  OverlapLevel(const Image& from, const Box& fromBox, int fromStep, const Image& to, const Box& toBox,
               int toStep)
      : moved_(reducedLuma(from, fromBox, fromStep).smoothed()),
        fixed_(reducedLuma(to, toBox, toStep).smoothed()),
        fromMoved_(fromReduced(fromBox, fromStep)),
        fromFixed_(fromReduced(toBox, toStep)),
        inner_(Box::of(fixed_.size()).grown(-kBlurMargin - 1)) {}

  OverlapFit fit(const Matrix3& start, MotionModel model) {
    Matrix3 map = reversed(fromFixed_) * start * fromMoved_;
    const Box area =
        Box::around(overlapOn(moved_.size(), map, fixed_.size())).grown(-kBlurMargin).within(inner_);
    if (std::min(area.width, area.height) < 4) return {start};
    layCells(area);
    const Normalisation frame = Normalisation::around(
        {area.left + area.width / 2.0, area.top + area.height / 2.0}, std::sqrt(area.area()));
    OverlapFit result;
    for (int step = 0; step < kMostOverlapSteps; ++step) {
      const std::optional<Matrix3> back = map.inverse();
      if (!back) return {start};
      result = measure(*back);
      const std::optional<Matrix3> correction = correctionFor(result.ties, map, frame, model);
      if (!correction) break;
      map = *correction * map;
      const auto stays = [&](const Tie& tie) {
        return squaredDistance(correction->apply(tie.to), tie.to) < 0.02 * 0.02 + 0.01 / tie.weight();
      };
      if (std::ranges::all_of(result.ties, stays)) break;
    }
    result.matrix = fromFixed_ * map * reversed(fromMoved_);
    const double perPixel = 1 / (fromFixed_[0] * fromFixed_[0]);
    for (Tie& tie : result.ties) {
      const auto [xx, xy, yy] = tie.information;
      tie = {fromMoved_.apply(tie.from),
             fromFixed_.apply(tie.to),
             {xx * perPixel, xy * perPixel, yy * perPixel}};
    }
    return result;
  }

 private:
  using S = CellSums;

  /// At least two each way, so that a narrow overlap also shows stretching across it.
  void layCells(const Box& area) {
    const double count = std::min(kMostCells, area.area() / kLeastCellPixels);
    const auto [shorter, longer] = std::minmax(area.width, area.height);
    const int across = std::max(2, int(std::sqrt(count * shorter / longer)));
    const int along = std::max(3, int(count / across));
    const int columns = area.width < area.height ? across : along, rows = across + along - columns;
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const int left = area.width * column / columns, top = area.height * row / rows;
        cells_.push_back({area.left + left, area.top + top, area.width * (column + 1) / columns - left,
                          area.height * (row + 1) / rows - top});
      }
    }
    // Every second pixel of a smoothed level holds nearly all of it.
    stride_ =
        std::max(area.area() > kOverlapSamples / 4 ? 2 : 1, int(std::sqrt(area.area() / kOverlapSamples)));
  }

  CellSums sumOver(const Box& cell, const Matrix3& back) const {
    CellSums sums;
    for (int y = cell.top; y < cell.bottom(); y += stride_) {
      const float *above = fixed_[y - 1], *row = fixed_[y], *below = fixed_[y + 1];
      double lastFixed = NAN, lastMoved = NAN;
      for (int x = cell.left; x < cell.right(); x += stride_) {
        const double depth = back[6] * x + back[7] * y + back[8];
        const Point at{(back[0] * x + back[1] * y + back[2]) / depth,
                       (back[3] * x + back[4] * y + back[5]) / depth};
        if (!(depth > 0) || !moved_.holds(at, kBlurMargin)) continue;
        const double signals[] = {1,
                                  double(x - cell.left),
                                  double(y - cell.top),
                                  (row[x + 1] - row[x - 1]) / 2,
                                  (below[x] - above[x]) / 2,
                                  row[x],
                                  moved_.sample(at)};
        if (!std::isfinite(signals[S::X] + signals[S::Y] + signals[S::Fixed] + signals[S::Moved])) continue;
        WARPIX_UNROLL
        for (int i = 0; i < S::kSignals; ++i) {
          WARPIX_UNROLL
          for (int j = 0; j <= i; ++j) sums.products[i][j] += signals[i] * signals[j];
        }
        const double fixedSlope = signals[S::Fixed] - std::exchange(lastFixed, signals[S::Fixed]);
        const double movedSlope = signals[S::Moved] - std::exchange(lastMoved, signals[S::Moved]);
        if (std::isnan(fixedSlope)) continue;
        sums.fixedSlopes += fixedSlope * fixedSlope;
        sums.movedSlopes += movedSlope * movedSlope;
        ++sums.slopeCount;
        sums.sharedSlopes += fixedSlope * movedSlope;
      }
    }
    return sums;
  }

  /// The ties are between the two planes.
  OverlapFit measure(const Matrix3& back) const {
    OverlapFit result;
    // After the blur, white noise correlates by exp(-d^2 / 4) over a distance d.
    const double slopesOfNoise = 2 * (1 - exponential(-stride_ * stride_ / 4.0));
    std::vector<CellVariances> alike, contrary;
    double contrast = 1e-30, rest = 0, restSlopes = 1e-30;
    for (const Box& cell : cells_) {
      CellSums sums = sumOver(cell, back);
      const auto& p = sums.products;
      const double count = p[S::One][S::One], square = p[S::Fixed][S::Fixed];
      const double independent = count * std::min(1.0, stride_ * stride_ / kPixelsPerError);
      if (independent < 8) continue;
      const Point centre{cell.left + p[S::U][S::One] / count, cell.top + p[S::V][S::One] / count};
      for (const S::Signal signal : {S::One, S::U, S::V}) sums.regressOut(signal);
      const double variance = p[S::Fixed][S::Fixed];
      if (!(variance > 1e-11 * square)) continue;
      contrast += variance;
      const double correlation = p[S::Moved][S::Fixed] / std::sqrt(variance * p[S::Moved][S::Moved]);
      // The share of the slopes that is not noise.
      const double coherence = sums.sharedSlopes / std::sqrt(sums.fixedSlopes * sums.movedSlopes);
      const double unexplained = std::max(1 - correlation * correlation, 1e-6);
      const double gain = std::sqrt(variance / p[S::Moved][S::Moved]);
      if (!std::isfinite(gain + coherence)) continue;
      const double leastVariance = kLeastDetail * count / (sums.slopeCount * slopesOfNoise);
      const CellVariances variances{variance, p[S::Moved][S::Moved]};
      if (variances.fixed > leastVariance * sums.fixedSlopes &&
          variances.moved > leastVariance * sums.movedSlopes)
        (correlation < kContraryCorrelation ? contrary : alike).push_back(variances);
      rest += 2 * variance * (1 - correlation);
      restSlopes += (sums.fixedSlopes - 2 * gain * sums.sharedSlopes + gain * gain * sums.movedSlopes) *
                    count / sums.slopeCount;
      if (!(correlation * std::sqrt(independent / unexplained) > kCellSignificance &&
            coherence > kLeastCoherence))
        continue;

      const Point pull{gain * p[S::Moved][S::X] - p[S::Fixed][S::X],
                       gain * p[S::Moved][S::Y] - p[S::Fixed][S::Y]};
      const double slopes = p[S::X][S::X] + p[S::Y][S::Y];
      // Keeps a straight edge from sliding along itself.
      const double xx = p[S::X][S::X] + 0.01 * slopes, xy = p[S::Y][S::X], yy = p[S::Y][S::Y] + 0.01 * slopes;
      const double divisor = (xx * yy - xy * xy) * std::max(coherence, 0.5);
      const Point move{(yy * pull.x - xy * pull.y) / divisor, (xx * pull.y - xy * pull.x) / divisor};
      if (!(squaredDistance(move, {}) < 9)) continue;
      const double noise = variance * unexplained / (independent * coherence * coherence) +
                           kTiePrecision * kTiePrecision * slopes / 2;
      result.ties.push_back(
          {back.apply(centre), {centre.x + move.x, centre.y + move.y}, {xx / noise, xy / noise, yy / noise}});
      result.contrastShare += variance;
    }
    result.contrastShare /= contrast;
    result.residual = rest / contrast;
    result.smoothness = slopesOfNoise * rest / restSlopes;
    result.contraryShare = contraryShareOf(alike, contrary);
    return result;
  }

  /// Of as rich a model as the ties hold: six of them for each pair of parameters.
  static std::optional<Matrix3> correctionFor(std::span<const Tie> ties, const Matrix3& map,
                                              const Normalisation& frame, MotionModel model) {
    GaussNewtonStep equations(frame);
    for (const Tie& tie : ties) {
      const Point at = map.apply(tie.from), move{tie.to.x - at.x, tie.to.y - at.y};
      const auto [xx, xy, yy] = tie.information;
      equations.add(at, {xx * move.x + xy * move.y, xy * move.x + yy * move.y}, tie.information);
    }
    return equations.solve(MotionModel(std::clamp(int(ties.size()) / 6, 1, int(model))));
  }

  Plane moved_, fixed_;
  Matrix3 fromMoved_, fromFixed_;
  Box inner_;
  std::vector<Box> cells_;
  int stride_ = 1;
};

}  // namespace

OverlapFit fitOverlap(const Image& from, const Image& to, const Matrix3& start, double reach,
                      MotionModel model) {
  const Polygon overlap = overlapOn(sizeOf(from), start, sizeOf(to));
  const Box box = Box::around(overlap);
  const std::optional<Matrix3> back = start.inverse();
  if (box.empty() || !back) return {start};
  const Box source = Box::around(overlapOn(sizeOf(to), *back, sizeOf(from)));
  const double zoom =
      std::sqrt(magnificationAt(*back, {box.left + box.width / 2.0, box.top + box.height / 2.0}));
  if (!(zoom > 1.0 / 64 && zoom < 64)) return {start};

  const int finest = std::max(stepFor(box.size(), kMostOverlapPixels), int(1 / zoom + 0.3));
  int step = finest;
  while (step < reach && std::min(box.width, box.height) >= 2 * step * kLeastOverlapSide) step *= 2;
  OverlapFit best{start};
  double bestWeight = -1;
  for (; step >= finest; step /= 2) {
    const int fromStep = std::max(1, int(step * zoom + 0.3)), margin = int(reach) + 4 * step;
    const Box fromBox = source.grown(int(margin * zoom)).within(Box::of(sizeOf(from)));
    const Box toBox = box.grown(margin).within(Box::of(sizeOf(to)));
    if (std::min({fromBox.width / fromStep, fromBox.height / fromStep, toBox.width / step,
                  toBox.height / step}) < 8)
      continue;
    OverlapFit fit = OverlapLevel(from, fromBox, fromStep, to, toBox, step).fit(best.matrix, model);
    // Noise can make a finer level the worse one.
    const double weight = Link{.ties = fit.ties}.weight();
    if (weight < bestWeight) continue;
    best = std::move(fit);
    bestWeight = weight;
  }
  return best;
}

}  // namespace warpix::stitching
