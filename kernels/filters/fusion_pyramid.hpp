// Gaussian and Laplacian pyramids of floats (Burt and Adelson 1983), with the weights and borders of OpenCV's
// pyrDown and pyrUp. NaN marks a missing pixel. One that is there never depends on a missing one, because a
// pixel is expanded from just those into which it was reduced.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix::fusion {

/// Calls `formula.at<kInside>(x, y)` for each pixel of a grid, in any order. `kInside` may be true unless x
/// is the first or last of its row. fusion.hpp lists the formulas.
template <class Formula>
struct GridKernel {
  static constexpr const char* kName = Formula::kName;

  ImageShape grid;
  Formula formula;
};

template <class Formula>
void launch(const GridKernel<Formula>& kernel, ThreadPool& threads);
template <class Formula>
void launch(const GridKernel<Formula>& kernel, CudaStream stream);

/// One channel of floats.
struct Plane {
  ImageView view;

  WARPIX_HD float& operator()(int x, int y) const { return view.row<float>(y)[x]; }

  /// Up to two pixels outside, it reads as under Border::Reflect101.
  template <bool kInside>
  WARPIX_HD float reflected(int x, int y) const {
    return (*this)(kInside ? x : reflect(x, view.shape.width), reflect(y, view.shape.height));
  }

  /// The absolute value of the Laplacian of four neighbours.
  template <bool kInside>
  WARPIX_HD float contrast(int x, int y) const {
    const float across = reflected<kInside>(x - 1, y) + reflected<kInside>(x + 1, y);
    const float down = reflected<kInside>(x, y - 1) + reflected<kInside>(x, y + 1);
    return std::fabs((across + down) - 4 * (*this)(x, y));
  }

  static WARPIX_HD int reflect(int index, int size) {
    const int distance = maxOf(index, -index);
    return maxOf(minOf(distance, (size - 1 - distance) + (size - 1)), 0);
  }
};

/// Halves a plane, on the grid of the result. Under `kGaps`, missing pixels take no weight.
template <bool kGaps>
struct Reduce {
  static constexpr const char* kName = "pyramid reduce";

  Plane fine;
  Plane coarse;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    float sums[5];
    float weights[5];
    WARPIX_UNROLL
    for (int i = 0; i < 5; ++i) {
      float values[5];
      float present[5];
      WARPIX_UNROLL
      for (int j = 0; j < 5; ++j) {
        const float value = fine.reflected<kInside>(2 * x + i - 2, 2 * y + j - 2);
        const bool missing = kGaps && std::isnan(value);
        values[j] = missing ? 0.0F : value;
        present[j] = missing ? 0.0F : 1.0F;
      }
      sums[i] = binomial(values);
      weights[i] = binomial(present);
    }
    coarse(x, y) = binomial(sums) / binomial(weights);
  }

  static WARPIX_HD float binomial(const float (&v)[5]) {
    return (v[0] + v[4]) + 4 * (v[1] + v[3]) + 6 * v[2];
  }
};

/// Doubles a plane, and calls `use(x, y, value)` for each pixel of the finer level, which is `width` wide.
/// The grid has the columns of the coarse level and the rows of the fine one.
template <class Use>
struct Expand {
  static constexpr const char* kName = Use::kName;

  Plane coarse;
  int width;
  Use use;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const int columns = coarse.view.shape.width;
    const float left = column(kInside ? x - 1 : neighbour(x - 1, columns), y);
    const float middle = column(x, y);
    const float right = column(kInside ? x + 1 : neighbour(x + 1, columns), y);
    use(2 * x, y, ((left + right) + 6 * middle) * (1.0F / 64));
    if (kInside || 2 * x + 1 < width) use(2 * x + 1, y, (middle + right) * (4.0F / 64));
  }

  /// Weights of 1, 6, 1 for even rows, and 4, 4 for odd ones.
  WARPIX_HD float column(int x, int y) const {
    const int rows = coarse.view.shape.height;
    const int odd = y % 2;
    const float outer =
        coarse(x, neighbour(y / 2 - 1 + 2 * odd, rows)) + coarse(x, neighbour(y / 2 + 1, rows));
    return outer * float(1 + odd) + coarse(x, y / 2) * float(6 - 2 * odd);
  }

  static WARPIX_HD int neighbour(int index, int size) { return minOf(maxOf(index, -index), size - 1); }
};

/// Adds a level of a frame's Laplacian pyramid, times its weights, to `sums`. Under `kGaps`, `totals` sums
/// the weights of the pixels that are there.
template <bool kGaps>
struct AddDetail {
  static constexpr const char* kName = "pyramid blend";

  Plane level;
  Plane weights;
  Plane sums;
  Plane totals;

  WARPIX_HD void operator()(int x, int y, float expanded) const {
    const float weight = weights(x, y);
    const float detail = weight * (level(x, y) - expanded);
    const bool missing = kGaps && std::isnan(detail);
    sums(x, y) += missing ? 0.0F : detail;
    if constexpr (kGaps) totals(x, y) += missing ? 0.0F : weight;
  }
};

/// Turns a level of those sums into a level of the picture.
template <bool kGaps>
struct Collapse {
  static constexpr const char* kName = "pyramid collapse";

  Plane sums;
  Plane totals;

  WARPIX_HD void operator()(int x, int y, float expanded) const {
    sums(x, y) = expanded + (kGaps ? sums(x, y) / totals(x, y) : sums(x, y));
  }
};

/// Mixes a share of the coarser level into a level, and fills its missing pixels from there.
struct MixLevels {
  static constexpr const char* kName = "pyramid mix";

  Plane level;
  float share;

  WARPIX_HD void operator()(int x, int y, float expanded) const {
    const float own = level(x, y);
    const float mixed = own + share * (expanded - own);
    level(x, y) = std::isnan(own) ? expanded : mixed;
  }
};

}  // namespace warpix::fusion
