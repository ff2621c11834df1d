#include "vision/estimation/gauss_newton.hpp"

#include "kernels/ransac/team.hpp"

namespace warpix {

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
  addPoint(sums_, pointTerms(u, v, weightedResidual.x, weightedResidual.y, information.xx, information.xy,
                             information.yy, 0.0));
}

std::optional<Matrix3> GaussNewtonStep::solve(MotionModel model) const {
  OneThread thread;
  return gaussNewtonStep(thread, sums_, frame_, model);
}

std::optional<MapCovariance> GaussNewtonStep::covariance(MotionModel model) const {
  OneThread thread;
  MapCovariance result{frame_};
  for (int a = 0; a < 9; ++a) {
    double unit[9] = {};
    unit[a] = 1;
    Matrix3 column{{0}};
    if (!addSolution(thread, sums_, model, unit, 1, column)) return std::nullopt;
    for (int b = 0; b < 9; ++b) result.elements[a][b] = column[b];
  }
  return result;
}

}  // namespace warpix
