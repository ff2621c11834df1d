#include "vision/registration/plane.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "vision/estimation/pixel_refinement.hpp"

namespace warpix {

Plane::Plane(Size size) : Plane(of(size, [](int, int) { return 0.0F; })) {}

Plane Plane::copy() const {
  return of(size(), [&](int x, int y) { return (*this)[y][x]; });
}

Plane Plane::smoothed(int times) const {
  ThreadPool alone(1);
  Stream host(alone);
  Image result = binomialOf(host, image_, 1);
  for (int i = 1; i < times; ++i) result = binomialOf(host, result, 1);
  return Plane(std::move(result));
}

Plane Plane::decimated() const {
  return of({(width() + 1) / 2, (height() + 1) / 2}, [&](int x, int y) { return (*this)[2 * y][x + x]; });
}

Plane Plane::doubled(Size size) const {
  return of(size, [&](int x, int y) {
    const float* upper = (*this)[y / 2];
    const float* lower = (*this)[std::min((y + 1) / 2, height() - 1)];
    const int right = std::min((x + 1) / 2, width() - 1);
    return ((upper[x / 2] + upper[right]) + (lower[x / 2] + lower[right])) / 4;
  });
}

double Plane::mean() const {
  double sum = 0;
  for (int y = 0; y < height(); ++y) {
    for (int x = 0; x < width(); ++x) sum += (*this)[y][x];
  }
  return sum / area();
}

float Plane::quantile(double share) const {
  const int step = 1 + int(std::sqrt(area() / 8192));
  std::vector<float> values;
  for (int y = 0; y < height(); y += step) {
    for (int x = y / step % step; x < width(); x += step) {
      if (std::isfinite((*this)[y][x])) values.push_back((*this)[y][x]);
    }
  }
  if (values.empty()) return 0;
  const auto chosen = values.begin() + ptrdiff_t(share * double(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

float Plane::sample(Point point) const {
  const auto weightsOf = [](float t) {
    const float inner = (t + 1) * (t - 2) * 0.5F;
    const float outer = t * (t - 1) * (1.0F / 6);
    return std::array{outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1)};
  };
  const int x = int(point.x), y = int(point.y);
  const auto across = weightsOf(float(point.x - x));
  const auto down = weightsOf(float(point.y - y));
  const float* rows[] = {(*this)[y - 1] + x - 1, (*this)[y] + x - 1, (*this)[y + 1] + x - 1,
                         (*this)[y + 2] + x - 1};
  float columns[4];
  for (int i = 0; i < 4; ++i)
    columns[i] =
        (down[0] * rows[0][i] + down[1] * rows[1][i]) + (down[2] * rows[2][i] + down[3] * rows[3][i]);
  return (across[0] * columns[0] + across[1] * columns[1]) +
         (across[2] * columns[2] + across[3] * columns[3]);
}

void Plane::fillGaps() {
  Plane& self = *this;
  const Plane known = of(size(), [&](int x, int y) { return float(std::isfinite(self[y][x])); });
  const double share = known.mean();
  if (share == 1) return;
  self = of(size(), [&](int x, int y) { return known[y][x] != 0 ? self[y][x] : 0.0F; });
  if (share == 0) return;
  const Plane sums = smoothed().decimated();
  const Plane weights = known.smoothed().decimated();
  Plane coarse =
      of(sums.size(), [&](int x, int y) { return weights[y][x] > 0 ? sums[y][x] / weights[y][x] : NAN; });
  coarse.fillGaps();
  const Plane fill = coarse.doubled(size());
  self = of(size(), [&](int x, int y) { return known[y][x] != 0 ? self[y][x] : fill[y][x]; });
}

Plane operator*(const Plane& a, const Plane& b) {
  return Plane::of(a.size(), [&](int x, int y) { return a[y][x] * b[y][x]; });
}

Plane operator-(const Plane& a, const Plane& b) {
  return Plane::of(a.size(), [&](int x, int y) { return a[y][x] - b[y][x]; });
}

}  // namespace warpix
