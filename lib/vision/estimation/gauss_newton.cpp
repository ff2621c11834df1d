#include "vision/estimation/gauss_newton.hpp"

#include <span>

namespace warpix {
namespace {

using Generator = std::array<double, 9>;

/// A basis of the changes to the 3x3 matrix that a model allows, one for each degree of freedom.
std::span<const Generator> generatorsOf(MotionModel model) {
  static constexpr Generator kGenerators[] = {
      {0, 0, 1},        {0, 0, 0, 0, 0, 1}, {1, 0, 0, 0, 1},       {0, -1, 0, 1},
      {1, 0, 0, 0, -1}, {0, 1, 0, 1},       {0, 0, 0, 0, 0, 0, 1}, {0, 0, 0, 0, 0, 0, 0, 1}};
  return {kGenerators, 2 * size_t(model)};
}

/// Gaussian elimination for a positive definite system, whose right side is its last column and becomes the
/// solution. False if it is singular to within rounding.
bool solveNormalEquations(double (&system)[8][9], int size) {
  double diagonal[8];
  for (int i = 0; i < size; ++i) diagonal[i] = system[i][i];
  for (int pivot = 0; pivot < size; ++pivot) {
    if (!(system[pivot][pivot] > 1e-13 * diagonal[pivot])) return false;
    for (int row = 0; row < size; ++row) {
      if (row == pivot) continue;
      const double factor = system[row][pivot] / system[pivot][pivot];
      for (int column = pivot; column < 9; ++column) system[row][column] -= factor * system[pivot][column];
    }
  }
  for (int i = 0; i < size; ++i) system[i][8] /= system[i][i];
  return true;
}

}  // namespace

Normalisation Normalisation::around(Point centre, double extent) {
  int exponent = 0;
  std::frexp(extent, &exponent);
  return {centre, std::ldexp(1.0, exponent - 1)};
}

MapCovariance::OfPoint MapCovariance::at(Point point) const {
  const auto [u, v] = frame.normalised(point);
  const double x[9] = {u, v, 1, 0, 0, 0, -u * u, -u * v, -u};
  const double y[9] = {0, 0, 0, u, v, 1, -v * u, -v * v, -v};
  OfPoint result = {};
  for (int a = 0; a < 9; ++a) {
    for (int b = 0; b < 9; ++b) {
      result.xx += x[a] * elements[a][b] * x[b];
      result.xy += x[a] * elements[a][b] * y[b];
      result.yy += y[a] * elements[a][b] * y[b];
    }
  }
  return result;
}

void GaussNewtonStep::add(Point at, Point weightedResidual, const Information& information) {
  const auto [u, v] = frame_.normalised(at);
  // Row r of the matrix moves the point along (1, 0), (0, 1) or (-u, -v); column c scales that by u, v or 1.
  const double xw = -(information.xx * u + information.xy * v);
  const double yw = -(information.xy * u + information.yy * v);
  const double rows[6] = {information.xx, information.xy, xw, information.yy, yw, -(xw * u + yw * v)};
  const double columns[6] = {u * u, u * v, u, v * v, v, 1};
  WARPIX_UNROLL
  for (int i = 0; i < 6; ++i) {
    WARPIX_UNROLL
    for (int j = 0; j < 6; ++j) sums_.products[i][j] += rows[i] * columns[j];
  }
  const double residuals[3] = {weightedResidual.x, weightedResidual.y,
                               -(weightedResidual.x * u + weightedResidual.y * v)};
  WARPIX_UNROLL
  for (int row = 0; row < 3; ++row) {
    sums_.gradient[3 * row] += residuals[row] * u;
    sums_.gradient[3 * row + 1] += residuals[row] * v;
    sums_.gradient[3 * row + 2] += residuals[row];
  }
}

std::optional<Matrix3> GaussNewtonStep::solve(MotionModel model) const {
  const std::optional<Matrix3> step = addSolution({}, model, sums_.gradient, frame_.scale);
  if (!step) return std::nullopt;
  return frame_.toPixels() * *step * frame_.fromPixels();
}

std::optional<MapCovariance> GaussNewtonStep::covariance(MotionModel model) const {
  MapCovariance result{frame_};
  for (int a = 0; a < 9; ++a) {
    double unit[9] = {};
    unit[a] = 1;
    const std::optional<Matrix3> column = addSolution({{0}}, model, unit, 1);
    if (!column) return std::nullopt;
    for (int b = 0; b < 9; ++b) result.elements[a][b] = (*column)[b];
  }
  return result;
}

std::optional<Matrix3> GaussNewtonStep::addSolution(Matrix3 start, MotionModel model,
                                                    const double (&gradient)[9], double divisor) const {
  constexpr int kPacked[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
  const std::span<const Generator> generators = generatorsOf(model);
  const int size = int(generators.size());
  double system[8][9] = {};
  for (int i = 0; i < size; ++i) {
    for (int a = 0; a < 9; ++a) {
      if (generators[i][a] == 0) continue;
      system[i][8] += generators[i][a] * gradient[a] / divisor;
      for (int b = 0; b < 9; ++b) {
        const double product =
            generators[i][a] * sums_.products[kPacked[a / 3][b / 3]][kPacked[a % 3][b % 3]];
        for (int j = 0; j < size; ++j) system[i][j] += product * generators[j][b];
      }
    }
  }
  if (!solveNormalEquations(system, size)) return std::nullopt;
  for (int i = 0; i < size; ++i) {
    for (int a = 0; a < 9; ++a) start.values[a] += system[i][8] * generators[i][a];
  }
  return start;
}

}  // namespace warpix
