#include "vision/registration/ecc.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/pixel_refinement.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr int kMostDenseSteps = 24;
constexpr double kDenseBlocks = 400;
/// Pixels this near an edge depend on the blur's border.
constexpr int kDenseMargin = 3;
/// What a parameter must take off the chi-square to be kept, as in the Bayesian information criterion.
constexpr double kPricePerParameter = 7;

// The input is modelled as gain * reference + offset. The parameters are the map's eight, in the order in
// which the models gain them, then the coefficients of the gain's and the offset's polynomials.
constexpr int kGainAt = 8, kGainTerms = 6, kOffsetAt = kGainAt + kGainTerms, kOffsetTerms = 10;
constexpr int kParameters = kOffsetAt + kOffsetTerms;
using Parameters = std::array<double, kParameters>;

std::array<double, kOffsetTerms> monomialsOf(Point p) {
  const auto [u, v] = p;
  return {1, u, v, u * u, u * v, v * v, u * u * u, u * u * v, u * v * v, v * v * v};
}

Matrix3 matrixOf(const Parameters& p) {
  return {{1 + p[2] + p[4], p[5] - p[3], p[0], p[5] + p[3], 1 + p[2] - p[4], p[1], p[6], p[7], 1}};
}

Parameters parametersOf(const Matrix3& map) {
  const Matrix3 m = map.normalized();
  return {m[2], m[5], (m[0] + m[4]) / 2 - 1, (m[3] - m[1]) / 2, (m[0] - m[4]) / 2, (m[3] + m[1]) / 2, m[6],
          m[7], 1};
}

/// For each parameter of the map, the move of a point of the reference that has the same effect.
std::array<Point, kGainAt> movesAt(const Matrix3& m, Point at) {
  const auto [u, v] = at;
  const auto [x, y] = m.apply(at);
  const double a = m[0] - x * m[6], b = m[1] - x * m[7], c = m[3] - y * m[6], d = m[4] - y * m[7];
  const double determinant = a * d - b * c;
  std::array<Point, kGainAt> moves = {
      {{1, 0}, {0, 1}, {u, v}, {-v, u}, {u, -v}, {v, u}, {-x * u, -y * u}, {-x * v, -y * v}}};
  for (Point& move : moves)
    move = {(d * move.x - b * move.y) / determinant, (a * move.y - c * move.x) / determinant};
  return moves;
}

/// Sums of products over a block, within which the parameters' effects are taken as constant.
struct DenseBlock {
  /// The reference's derivatives, the reference, 1, and the residual.
  enum Signal { X, Y, A, One, R, kSignals };

  Point centre;
  double gain = 1;
  double weight = 1;
  double sums[kSignals][kSignals] = {};
  /// Of the residual times the reference's Laplacian.
  double curvature = 0;

  double slopes() const { return sums[X][X] + sums[Y][Y]; }
  double variance() const { return sums[R][R] / sums[One][One]; }
};

/// Least squares by the sweep operator (Goodnight 1979), which takes in one parameter after another.
struct Regression {
  /// The normal matrix, with the right side as its last row and column.
  double table[kParameters + 1][kParameters + 1] = {};
  std::array<bool, kParameters> swept = {};

  bool takeIn(int first, int end) {
    for (int k = first; k < end; ++k) {
      const double pivot = table[k][k];
      if (!(pivot > 1e-18)) return false;
      swept[k] = true;
      for (int i = 0; i <= kParameters; ++i) {
        if (i == k) continue;
        const double factor = table[i][k] / pivot;
        for (int j = 0; j <= kParameters; ++j) table[i][j] -= j == k ? 0 : factor * table[k][j];
      }
      for (int i = 0; i <= kParameters; ++i) table[k][i] = table[i][k] /= pivot;
      table[k][k] = -1 / pivot;
    }
    return true;
  }

  double solution(int k) const { return swept[k] ? table[k][kParameters] : 0; }
  double covariance(int i, int j) const { return swept[i] && swept[j] ? -table[i][j] : 0; }
  /// Up to a constant.
  double cost(double price) const {
    return table[kParameters][kParameters] + price * double(std::count(swept.begin(), swept.end(), true));
  }
};

class DenseAligner {
 public:
  DenseAligner(const PyramidPair& pair, int level, const Matrix3& toInput)
      : input_(pair.input[level]),
        reference_(pair.reference[level]),
        level_(level),
        frame_(Normalisation::around(reference_.luma.size().centre(), std::sqrt(reference_.luma.area()))),
        stride_(reference_.luma.area() > 30000 ? 2 : 1),
        parameters_(parametersOf(frame_.fromPixels() * toInput * frame_.toPixels())) {}

  std::optional<DenseFit> run(MotionModel model) {
    for (int step = 0; step < kMostDenseSteps; ++step) {
      if (!measure()) return std::nullopt;
      const Matrix3 before = matrixOf(parameters_);
      const std::optional<DenseFit> fit = improve(model);
      if (!fit || !(parameters_[kGainAt] > 0)) return std::nullopt;
      double move = 0;
      for (const Point corner : corners())
        move = std::max(move, squaredDistance(before.apply(corner), matrixOf(parameters_).apply(corner)));
      if (step > 0 && std::sqrt(move) * frame_.scale < 0.001 + 0.2 * std::ldexp(fit->cornerError, -level_))
        return withCells(*fit);
    }
    return std::nullopt;
  }

 private:
  using B = DenseBlock;

  Matrix3 toInput() const { return frame_.toPixels() * matrixOf(parameters_) * frame_.fromPixels(); }

  /// False if too little overlaps.
  bool measure() {
    const Plane& luma = reference_.luma;
    const int side = stride_ * std::max(2, int(std::sqrt(luma.area() / kDenseBlocks) / stride_));
    blocks_.clear();
    const Matrix3 map = toInput();
    for (int top = kDenseMargin; top < luma.height() - kDenseMargin; top += side) {
      for (int left = kDenseMargin; left < luma.width() - kDenseMargin; left += side) {
        addBlock(map, left, top,
                 {std::min(side, luma.width() - kDenseMargin - left),
                  std::min(side, luma.height() - kDenseMargin - top)});
      }
    }
    if (blocks_.size() < 16) return false;
    std::vector<double> variances(blocks_.size());
    std::ranges::transform(blocks_, variances.begin(), &B::variance);
    std::ranges::sort(variances);
    const double usual = variances[variances.size() / 2] + 1e-12;
    for (B& block : blocks_) {
      // Cauchy's weights, with allowance for what a third of a pixel does to the block.
      const double allowed =
          4 * usual + 0.05 * block.gain * block.gain * block.slopes() / block.sums[B::One][B::One];
      block.weight = 1 / (1 + block.variance() / allowed);
    }
    return true;
  }

  void addBlock(const Matrix3& m, int left, int top, Size size) {
    const Plane& a = reference_.luma;
    B block;
    for (int y = top; y < top + size.height; y += stride_) {
      for (int x = left; x < left + size.width; x += stride_) {
        const double depth = m[6] * x + m[7] * y + m[8];
        const Point at{(m[0] * x + m[1] * y + m[2]) / depth, (m[3] * x + m[4] * y + m[5]) / depth};
        if (!(depth > 0) || !input_.luma.holds(at, kDenseMargin - 1)) continue;
        if (input_.holes.width() != 0 &&
            reference_.holes[y][x] + input_.holes[int(std::lround(at.y))][std::lround(at.x)] > 0.25F)
          continue;
        const Point place = frame_.normalised({double(x), double(y)});
        const auto terms = monomialsOf(place);
        double gain = 0, offset = 0;
        WARPIX_UNROLL
        for (int i = 0; i < kGainTerms; ++i) gain += parameters_[kGainAt + i] * terms[i];
        WARPIX_UNROLL
        for (int i = 0; i < kOffsetTerms; ++i) offset += parameters_[kOffsetAt + i] * terms[i];
        // The derivatives are the reference's alone, so that interpolated noise favours no position.
        const float* own = a[y] + x;
        const double signals[] = {(own[1] - own[-1]) / 2, (a[y + 1][x] - a[y - 1][x]) / 2, *own, 1,
                                  input_.luma.sample(at) - gain * *own - offset};
        WARPIX_UNROLL
        for (int i = 0; i < B::kSignals; ++i) {
          WARPIX_UNROLL
          for (int j = 0; j <= i; ++j) block.sums[i][j] += signals[i] * signals[j];
        }
        block.curvature += signals[B::R] * ((own[2] + own[-2] + a[y + 2][x] + a[y - 2][x]) / 4 - *own);
        block.centre = {block.centre.x + place.x, block.centre.y + place.y};
        block.gain = gain;
      }
    }
    const double count = block.sums[B::One][B::One];
    if (count == 0) return;
    block.centre = {block.centre.x / count, block.centre.y / count};
    for (int i = 0; i < B::kSignals; ++i) {
      for (int j = 0; j < i; ++j) block.sums[j][i] = block.sums[i][j];
    }
    blocks_.push_back(block);
  }

  /// Adds a block's terms, for the change of the parameters.
  void addTo(Regression& regression, const B& block) const {
    double effects[kParameters + 1][B::kSignals] = {};
    const auto moves = movesAt(matrixOf(parameters_), block.centre);
    for (int i = 0; i < kGainAt; ++i) {
      effects[i][B::X] = -block.gain * frame_.scale * moves[i].x;
      effects[i][B::Y] = -block.gain * frame_.scale * moves[i].y;
    }
    const auto terms = monomialsOf(block.centre);
    for (int i = 0; i < kGainTerms; ++i) effects[kGainAt + i][B::A] = terms[i];
    for (int i = 0; i < kOffsetTerms; ++i) effects[kOffsetAt + i][B::One] = terms[i];
    effects[kParameters][B::R] = 1;
    for (int i = 0; i <= kParameters; ++i) {
      double products[B::kSignals] = {};
      for (int s = 0; s < B::kSignals; ++s) {
        if (effects[i][s] == 0) continue;
        for (int t = 0; t < B::kSignals; ++t) products[t] += block.weight * effects[i][s] * block.sums[s][t];
      }
      double* row = regression.table[i];
      for (int j = 0; j < kGainAt; ++j)
        row[j] += products[B::X] * effects[j][B::X] + products[B::Y] * effects[j][B::Y];
      for (int j = 0; j < kGainTerms; ++j) row[kGainAt + j] += products[B::A] * terms[j];
      for (int j = 0; j < kOffsetTerms; ++j) row[kOffsetAt + j] += products[B::One] * terms[j];
      row[kParameters] += products[B::R];
    }
  }

  /// One step, which also chooses the model, and whether the light varies across the image.
  std::optional<DenseFit> improve(MotionModel model) {
    Regression all;
    double slopes = 0, curvature = 0;
    for (const B& block : blocks_) {
      addTo(all, block);
      slopes += block.weight * block.gain * block.gain * block.slopes();
      curvature += block.weight * block.gain * block.curvature;
    }
    // Errors of focus or parallax reach further than noise does, and show in the pull of whole cells.
    double pulls = 0;
    for (const B& cell : cells())
      pulls += cell.sums[B::X][B::R] * cell.sums[B::X][B::R] + cell.sums[B::Y][B::R] * cell.sums[B::Y][B::R];
    const double variance = all.table[kParameters][kParameters] / all.table[kOffsetAt][kOffsetAt] + 1e-12;
    const double noise = std::max(variance * kPixelsPerError / (stride_ * stride_), pulls / slopes);
    // Only this share of the derivatives is signal, so a move has that much less effect than they predict.
    const double coherence = 1 - curvature / slopes;
    const double damping = clampTo(coherence, 0.4, 1.0);
    // From changes to values, so that a parameter that is left out becomes 0.
    for (int i = 0; i < kParameters; ++i) {
      for (int j = 0; j < kParameters; ++j)
        all.table[i][kParameters] += all.table[i][j] * parameters_[j] * (j < kGainAt ? damping : 1);
      all.table[kParameters][i] = all.table[i][kParameters];
    }
    if (!all.takeIn(kOffsetAt, kOffsetAt + 1) || !all.takeIn(kGainAt, kGainAt + 1)) return std::nullopt;

    std::optional<Regression> best;
    DenseFit fit{.level = level_};
    const auto errorOf = [&](double spread) {
      return std::ldexp(std::sqrt(spread * noise) * frame_.scale / clampTo(coherence, 0.01, 1.0), level_);
    };
    const auto tryModels = [&](Regression regression) {
      for (int pairs = 1; pairs <= int(model) && regression.takeIn(2 * pairs - 2, 2 * pairs); ++pairs) {
        if (!best) fit.shiftError = errorOf(regression.covariance(0, 0) + regression.covariance(1, 1));
        if (best && best->cost(kPricePerParameter * noise) <= regression.cost(kPricePerParameter * noise))
          continue;
        best = regression;
        fit.model = MotionModel(pairs);
      }
    };
    tryModels(all);
    if (!all.takeIn(kOffsetAt + 1, kOffsetAt + 3)) return std::nullopt;
    tryModels(all);
    if (all.takeIn(kOffsetAt + 3, kParameters) && all.takeIn(kGainAt + 1, kOffsetAt)) tryModels(all);
    if (!best) return std::nullopt;

    for (int i = 0; i < kParameters; ++i) parameters_[i] = best->solution(i) / (i < kGainAt ? damping : 1);
    for (const Point corner : corners()) {
      const auto moves = movesAt(matrixOf(parameters_), corner);
      double spread = 0;
      for (int i = 0; i < kGainAt; ++i) {
        for (int j = 0; j < kGainAt; ++j)
          spread += best->covariance(i, j) * (moves[i].x * moves[j].x + moves[i].y * moves[j].y);
      }
      fit.cornerError = std::max(fit.cornerError, errorOf(spread));
    }
    const std::optional<Matrix3> forwards = toInput().inverse();
    if (!forwards) return std::nullopt;
    fit.matrix = onLevel(*forwards, -level_).normalized();
    return fit;
  }

  /// Of the box around the blocks, in normalised coordinates.
  std::array<Point, 4> corners() const {
    Point low = blocks_[0].centre, high = low;
    for (const B& block : blocks_) {
      low = {std::min(low.x, block.centre.x), std::min(low.y, block.centre.y)};
      high = {std::max(high.x, block.centre.x), std::max(high.y, block.centre.y)};
    }
    return {low, {high.x, low.y}, {low.x, high.y}, high};
  }

  /// The blocks, joined on a coarse grid. Only the sums with the input's derivatives are kept.
  std::vector<B> cells() const {
    constexpr int kCells = 7;
    const auto [low, right, down, high] = corners();
    const Point side{(high.x - low.x) / kCells + 1e-9, (high.y - low.y) / kCells + 1e-9};
    std::vector<B> joined(size_t(kCells) * kCells);
    for (const B& block : blocks_) {
      const int column = int((block.centre.x - low.x) / side.x), row = int((block.centre.y - low.y) / side.y);
      B& cell = joined[row * kCells + column];
      cell.centre = {low.x + (column + 0.5) * side.x, low.y + (row + 0.5) * side.y};
      for (const auto i : {B::X, B::Y}) {
        for (const auto j : {B::X, B::Y, B::R})
          cell.sums[i][j] += block.weight * block.gain * (j == B::R ? 1 : block.gain) * block.sums[i][j];
      }
    }
    return joined;
  }

  DenseFit withCells(DenseFit fit) const {
    const Matrix3 toImage = Matrix3::scale(std::ldexp(1.0, level_), std::ldexp(1.0, level_));
    for (const B& cell : cells()) {
      const auto& s = cell.sums;
      const double determinant = s[B::X][B::X] * s[B::Y][B::Y] - s[B::X][B::Y] * s[B::X][B::Y];
      if (!(determinant > 0)) continue;
      const Point at = frame_.toPixels().apply(cell.centre);
      const Point found{at.x + (s[B::Y][B::Y] * s[B::X][B::R] - s[B::X][B::Y] * s[B::Y][B::R]) / determinant,
                        at.y + (s[B::X][B::X] * s[B::Y][B::R] - s[B::X][B::Y] * s[B::X][B::R]) / determinant};
      fit.cells.push_back({toImage.apply(toInput().apply(at)), toImage.apply(found)});
    }
    return fit;
  }

  const LumaPyramid::Level& input_;
  const LumaPyramid::Level& reference_;
  int level_;
  Normalisation frame_;
  /// Every second pixel of a smoothed level holds nearly all of it.
  int stride_;
  Parameters parameters_;
  std::vector<DenseBlock> blocks_;
};

}  // namespace

std::optional<DenseFit> fitOnLevel(const PyramidPair& pair, int level, const Matrix3& start,
                                   MotionModel model) {
  const std::optional<Matrix3> toInput = onLevel(start, level).inverse();
  return toInput ? DenseAligner(pair, level, *toInput).run(model) : std::nullopt;
}

DenseFit fitOnFinerLevels(const PyramidPair& pair, DenseFit fit, MotionModel model) {
  // A finer level has less bias, so it may be a little noisier.
  constexpr double kTolerated = 1.1;
  constexpr double kNoisyShift = 0.05, kAlikeErrors = 1.5;
  while (fit.level > pair.first()) {
    std::optional<DenseFit> finer = fitOnLevel(pair, fit.level - 1, fit.matrix, model);
    if (!finer) break;
    // Where noise decides, two levels that are about as good err differently, and their mean is better.
    const auto [least, most] = std::minmax(fit.shiftError, finer->shiftError);
    if (finer->model == fit.model && least > kNoisyShift && most < kAlikeErrors * least) {
      for (int i = 0; i < 9; ++i) fit.matrix.values[i] = (fit.matrix[i] + finer->matrix[i]) / 2;
      finer->matrix = fit.matrix;
    }
    if (finer->shiftError > kTolerated * fit.shiftError) break;
    fit = std::move(*finer);
  }
  return fit;
}

}  // namespace warpix
