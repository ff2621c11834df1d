// Weighted least squares for a map of the plane near the identity: one step of Gauss-Newton. Composing the
// solution with a map of the same model gives another map of that model.
#pragma once

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// The value is the size of a minimal sample.
enum class MotionModel : uint8_t { Shift = 1, Similarity = 2, Affine = 3, Homography = 4 };

/// Centres points on the origin and scales them to about unit size, for conditioning (Hartley 1997).
struct Normalisation {
  Point centre;
  /// A power of two, so that scaling is exact and a model's ones and zeros survive it.
  double scale = 1;

  static Normalisation around(Point centre, double extent) {
    int exponent = 0;
    std::frexp(extent, &exponent);
    return {centre, std::ldexp(1.0, exponent - 1)};
  }

  constexpr Point normalised(Point point) const {
    return {(point.x - centre.x) / scale, (point.y - centre.y) / scale};
  }
  constexpr Matrix3 fromPixels() const {
    return Matrix3::scale(1 / scale, 1 / scale) * Matrix3::shift(-centre.x, -centre.y);
  }
  constexpr Matrix3 toPixels() const {
    return Matrix3::shift(centre.x, centre.y) * Matrix3::scale(scale, scale);
  }
};

/// The normal equations for all nine elements of the map. Each sum is taken in the order of the points.
struct NormalSums {
  /// The matrix is a sum of Kronecker products of two symmetric 3x3 matrices, which gives 36 sums. Nine are
  /// the right side, and the last is a score of the caller's own.
  static constexpr int kGradient = 36;
  static constexpr int kScore = 45;
  static constexpr int kCount = 46;
  static constexpr int kFactors = 10;
  static constexpr int kMonomials = 6;

  double values[kCount];

  /// Which of a PointTerms' factors and monomials a sum takes.
  static constexpr int factorOf(int sum) { return sum < kGradient ? sum / 6 : 6 + (sum - kGradient) / 3; }
  static constexpr int monomialOf(int sum) {
    return sum < kGradient ? sum % 6 : sum == kScore ? 5 : packed(2, sum % 3);
  }
  /// The matrix's entry for two elements of the map.
  constexpr double product(int a, int b) const {
    return values[6 * packed(a / 3, b / 3) + packed(a % 3, b % 3)];
  }

 private:
  /// The place of an entry in the upper triangle of a symmetric 3x3 matrix.
  static constexpr int packed(int row, int column) { return row + column + int(row * column != 0); }
};

#include "kernels/ransac/normal_formulas.inl"

WARPIX_HD std::array<double, NormalSums::kMonomials> monomialsOf(double u, double v) {
  return {u * u, u * v, u, v * v, v, 1};
}

WARPIX_HD void addPoint(NormalSums& sums, const PointTerms<double>& terms) {
  const auto monomials = monomialsOf(terms.u, terms.v);
  const auto add = [&](int sum) {
    sums.values[sum] += terms.factors[NormalSums::factorOf(sum)] * monomials[NormalSums::monomialOf(sum)];
  };
  WARPIX_UNROLL
  for (int row = 0; row < NormalSums::kGradient; row += 6) {
    WARPIX_UNROLL
    for (int column = 0; column < 6; ++column) add(row + column);
  }
  WARPIX_UNROLL
  for (int sum = NormalSums::kGradient; sum < NormalSums::kCount; ++sum) add(sum);
}

/// What the threads of a team share while they solve.
struct NormalSystem {
  static constexpr int kMaxSize = 8;

  /// The last column is the right side, and becomes the solution.
  double rows[kMaxSize][kMaxSize + 1];
  double diagonal[kMaxSize];
};

/// A change to one or two elements of the map. A model allows as many of the first as it has degrees of
/// freedom.
struct MapGenerator {
  int8_t elements[2];
  int8_t signs[2];

  WARPIX_HD static MapGenerator number(int index) {
    constexpr MapGenerator kAll[] = {{{2, 2}, {1, 0}},  {{5, 5}, {1, 0}}, {{0, 4}, {1, 1}}, {{1, 3}, {-1, 1}},
                                     {{0, 4}, {1, -1}}, {{1, 3}, {1, 1}}, {{6, 6}, {1, 0}}, {{7, 7}, {1, 0}}};
    return kAll[index];
  }
};

/// Gauss-Jordan elimination of a positive definite system. False if it is singular to within rounding.
template <class Team>
WARPIX_HD bool solveSystem(Team& team, int size) {
  constexpr int kRight = NormalSystem::kMaxSize;
  auto& rows = team.system().rows;
  for (int pivot = 0; pivot < size; ++pivot) {
    if (!(rows[pivot][pivot] > 1e-13 * team.system().diagonal[pivot])) return false;
    team.forEach(size, [&](int row) {
      if (row == pivot) return;
      const double factor = rows[row][pivot] / rows[pivot][pivot];
      double reduced[kRight + 1];
      WARPIX_UNROLL
      for (int column = 0; column <= kRight; ++column)
        reduced[column] = rows[row][column] - factor * rows[pivot][column];
      WARPIX_UNROLL
      for (int column = 0; column <= kRight; ++column) {
        if (column >= pivot) rows[row][column] = reduced[column];
      }
    });
  }
  team.forEach(size, [&](int row) { rows[row][kRight] /= rows[row][row]; });
  return true;
}

/// Adds to `map` the solution of the equations whose right side is `gradient` over `divisor`. False if the
/// points do not determine the model.
template <class Team>
WARPIX_HD bool addSolution(Team& team, const NormalSums& sums, MotionModel model, const double* gradient,
                           double divisor, Matrix3& map) {
  constexpr int kRight = NormalSystem::kMaxSize;
  const int size = 2 * int(model);
  NormalSystem& system = team.system();
  team.forEach(size * (kRight + 1), [&](int entry) {
    const int row = entry / (kRight + 1), column = entry % (kRight + 1);
    const MapGenerator first = MapGenerator::number(row), second = MapGenerator::number(column % kRight);
    double sum = 0;
    WARPIX_UNROLL
    for (int a = 0; a < 2; ++a) {
      if (column == kRight) sum += first.signs[a] * gradient[first.elements[a]] / divisor;
      WARPIX_UNROLL
      for (int b = 0; b < 2; ++b) {
        if (column < size)
          sum += first.signs[a] * second.signs[b] * sums.product(first.elements[a], second.elements[b]);
      }
    }
    system.rows[row][column] = sum;
    if (row == column) system.diagonal[row] = sum;
  });
  if (!solveSystem(team, size)) return false;
  WARPIX_UNROLL
  for (int i = 0; i < 2 * NormalSystem::kMaxSize; ++i) {
    const MapGenerator generator = MapGenerator::number(i / 2);
    if (i / 2 < size)
      map.values[generator.elements[i % 2]] += system.rows[i / 2][kRight] * generator.signs[i % 2];
  }
  return true;
}

/// The step in pixels, from sums in `frame`. Nothing if the points do not determine the model.
template <class Team>
WARPIX_HD std::optional<Matrix3> gaussNewtonStep(Team& team, const NormalSums& sums,
                                                 const Normalisation& frame, MotionModel model) {
  Matrix3 step;
  if (!addSolution(team, sums, model, sums.values + NormalSums::kGradient, frame.scale, step))
    return std::nullopt;
  return frame.toPixels() * step * frame.fromPixels();
}

}  // namespace warpix
