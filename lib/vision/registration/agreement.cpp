#include "vision/registration/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common/elementary.hpp"
#include "vision/registration/correlation.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr int kAgreementCells = 5;
/// A second peak of the correlation makes a map ambiguous from this share of the first.
constexpr double kRivalPeak = 0.7;

/// The two planes on the reference's pixels, cut to the box around their overlap, and 0 outside the overlap.
struct Overlap {
  Plane input, reference;
};

std::optional<Overlap> overlapOf(const Plane& input, const Plane& reference, const Matrix3& toInput) {
  int left = reference.width(), top = reference.height(), right = 0, bottom = 0;
  const Plane warped = Plane::of(reference.size(), [&](int x, int y) {
    const Point at = toInput.apply({double(x), double(y)});
    const float value = reference[y][x] != 0 && input.holds(at, 1) ? input.sample(at) : 0;
    if (value == 0) return value;
    left = std::min(left, x);
    top = std::min(top, y);
    right = std::max(right, x + 1);
    bottom = std::max(bottom, y + 1);
    return value;
  });
  const Size size{right - left, bottom - top};
  if (std::min(size.width, size.height) < kAgreementCells) return std::nullopt;
  const auto cut = [&](const Plane& plane) {
    return Plane::of(
        size, [&](int x, int y) { return warped[top + y][left + x] != 0 ? plane[top + y][left + x] : 0; });
  };
  return Overlap{cut(warped), cut(reference)};
}

/// The means of the cells of the grid.
std::vector<double> cellMeansOf(const Plane& plane) {
  std::vector<double> cells(size_t(kAgreementCells) * kAgreementCells);
  for (int y = 0; y < plane.height(); ++y) {
    const int row = y * kAgreementCells / plane.height();
    for (int column = 0; column < kAgreementCells; ++column) {
      cells[row * kAgreementCells + column] +=
          std::accumulate(plane[y] + column * plane.width() / kAgreementCells,
                          plane[y] + (column + 1) * plane.width() / kAgreementCells, 0.0F);
    }
  }
  for (double& cell : cells) cell *= double(cells.size()) / plane.area();
  return cells;
}

double quantileCell(std::vector<double> cells, double share) {
  std::ranges::sort(cells);
  return cells[size_t(share * double(cells.size() - 1))];
}

/// For each cell.
std::vector<double> correlationsOf(const Plane& aa, const Plane& bb, const Plane& ab) {
  std::vector<double> cells = cellMeansOf(ab);
  const std::vector<double> first = cellMeansOf(aa), second = cellMeansOf(bb);
  for (size_t i = 0; i < cells.size(); ++i) cells[i] /= std::sqrt(first[i] * second[i]) + 1e-20;
  return cells;
}

std::array<Agreement::Energies, 2> energiesOf(const Overlap& overlap) {
  const Plane squares[] = {overlap.input * overlap.input, overlap.reference * overlap.reference};
  const std::vector<double> correlations =
      correlationsOf(squares[0], squares[1], overlap.input * overlap.reference);
  const auto of = [&](const Plane& square) -> Agreement::Energies {
    std::vector<double> cells = cellMeansOf(square);
    const double greatest = quantileCell(cells, 1);
    for (size_t i = 0; i < cells.size(); ++i) cells[i] *= 1 - correlations[i] * correlations[i];
    return {greatest, quantileCell(cells, 0.25), quantileCell(cells, 0.75)};
  };
  return {of(squares[0]), of(squares[1])};
}

bool hasRivalPeak(const Plane& surface) {
  const int lastX = surface.width() - 1, lastY = surface.height() - 1;
  for (int y = 0; y <= lastY; ++y) {
    for (int x = 0; x <= lastX; ++x) {
      const float value = surface[y][x];
      if (value < kRivalPeak * surface[0][0] || (((x + 1) & lastX) <= 2 && ((y + 1) & lastY) <= 2)) continue;
      bool highest = true;
      for (int i = 0; i < 9; ++i)
        highest &= value >= surface[(y + i / 3 - 1) & lastY][(x + i % 3 - 1) & lastX];
      if (highest) return true;
    }
  }
  return false;
}

}  // namespace

double Agreement::evidence(int freedom) const {
  if (correlation <= 0) return 0;
  return -0.5 * (samples - freedom) * logarithm(std::max(1 - correlation * correlation, 1e-3));
}

bool Agreement::isSpread(double deviations) const {
  return medianCorrelation > correlation / 4 && medianCorrelation * std::sqrt(samples) > deviations;
}

Plane evenedOut(const Plane& detail) {
  const Plane energy = (detail * detail).smoothed(2);
  const float usual = 8 * energy.quantile(0.5) + 1e-4F * float(energy.mean()) + 1e-20F;
  return Plane::of(detail.size(),
                   [&](int x, int y) { return detail[y][x] / std::sqrt(energy[y][x] + usual); });
}

Agreement agreementOf(const PyramidPair& pair, int level, const Matrix3& map) {
  Agreement agreement;
  const std::optional<Matrix3> toInput = onLevel(map, level).inverse();
  if (!toInput) return agreement;
  const std::optional<Overlap> overlap =
      overlapOf(pair.input[level].detail, pair.reference[level].detail, *toInput);
  if (!overlap) return agreement;
  agreement.energies = energiesOf(*overlap);
  const Plane a = evenedOut(overlap->input), b = evenedOut(overlap->reference);
  const Plane aa = a * a, bb = b * b, ab = a * b;
  const double energies = aa.mean() * bb.mean();
  if (!(energies > 0)) return agreement;
  agreement.correlation = ab.mean() / std::sqrt(energies);

  // Between unrelated images, the correlation at any shift varies as it does over all shifts of these. It
  // varies more if both have their detail in the same few places.
  const Plane surface = correlate(a, b, a.size(), Correlation::Plain);
  const double pixels = a.area() * energies / (aa.smoothed(4) * bb.smoothed(4)).mean();
  agreement.samples = pixels * energies * a.area() * a.area() / ((surface * surface).mean() * surface.area());
  agreement.ambiguous = hasRivalPeak(surface);
  agreement.medianCorrelation = quantileCell(correlationsOf(aa, bb, ab), 0.5);
  return agreement;
}

}  // namespace warpix
