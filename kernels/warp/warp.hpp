// The kernel behind every geometric command, and where in the source each of its pixels lies.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/border.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// The value is the number of taps along each axis.
enum class Interpolation : uint8_t { Nearest = 1, Linear = 2, Cubic = 4 };

/// Source and target have the same depth and channels.
struct WarpKernel {
  static constexpr const char* kName = "warp";

  ImageView source;
  ImageView target;
  /// From target to source. For Nearest it includes the half pixel that turns flooring into rounding.
  double inverse[9] = {};
  /// Whether positions come from `fixed`, the affine `inverse` with 32 fraction bits, and not from doubles.
  bool fixedPoint = false;
  int64_t fixed[6] = {};
  Interpolation interpolation = Interpolation::Linear;
  Border border = Border::Constant;
  /// Above 1, a pixel averages up to this many samples along each axis of its footprint.
  int maxSamplesPerAxis = 1;
  /// Values that the samples' type holds exactly.
  float fill[4] = {};
};

void launch(const WarpKernel& kernel, ThreadPool& threads);
void launch(Batch<WarpKernel> batch, CudaStream stream);

constexpr int kWeightBits = 14;
constexpr int kWeightOne = 1 << kWeightBits;
/// How many bits of a position's fraction any blend uses.
constexpr int kPositionBits = 24;

/// Whether blendIntegers serves this pixel type.
WARPIX_HD constexpr bool blendsIntegers(SampleType type, int channels) {
  return type == SampleType::U8 && channels % 2 == 1;
}

/// How many of an axis's taps lie before the one at the floor of the position.
WARPIX_HD constexpr int tapsBefore(int taps) { return (taps - 1) / 2; }

#include "kernels/warp/warp_formulas.inl"

/// Calls `visit(std::integral_constant<int, N>{})` with the number of taps along an axis.
template <class Visitor>
void withTapCount(Interpolation interpolation, Visitor&& visit) {
  if (interpolation == Interpolation::Nearest) return visit(std::integral_constant<int, 1>{});
  if (interpolation == Interpolation::Linear) return visit(std::integral_constant<int, 2>{});
  return visit(std::integral_constant<int, 4>{});
}

/// A place in the source, with 32 fraction bits.
struct Position {
  int64_t x;
  int64_t y;

  WARPIX_HD int column() const { return int(x >> 32); }
  WARPIX_HD int row() const { return int(y >> 32); }
};

/// A coordinate's fraction, for blendFloats and for blendIntegers.
WARPIX_HD float fractionOf(int64_t coordinate) {
  return float(uint32_t(coordinate) >> (32 - kPositionBits)) * (1.0F / (1 << kPositionBits));
}
WARPIX_HD int weightOf(int64_t coordinate) { return int(uint32_t(coordinate) >> (32 - kWeightBits)); }

/// Positions nearer than this to the origin need no folding. It lies beyond the edge of any image.
constexpr double kNearLimit = 0x1p30 + 16;

WARPIX_HD int64_t nearToFixed(double coordinate) {
#ifdef __CUDA_ARCH__
  return __double2ll_rd(coordinate * 0x1p32);
#else
  return int64_t(std::floor(coordinate * 0x1p32));
#endif
}

/// Any coordinate in fixed point. A distant one is first folded or clamped to an equivalent under the border.
WARPIX_HD int64_t foldedToFixed(double coordinate, int size, Border border) {
  if (!(std::fabs(coordinate) < kNearLimit)) {
    const auto period = double(borderPeriod(size, border));
    if (period != 0) {
      coordinate = std::fmod(coordinate, period);
      coordinate -= period * std::floor(coordinate / period + 0.5);
    }
    coordinate = clampTo(coordinate, -kNearLimit, kNearLimit);
  }
  return nearToFixed(coordinate);
}

WARPIX_HD Position fixedPosition(const WarpKernel& kernel, int x, int y) {
  const int64_t* m = kernel.fixed;
  return {m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]};
}

/// The source pixels that a tile's taps can touch, ends included. They may lie outside the image.
struct Footprint {
  int left;
  int top;
  int right;
  int bottom;

  /// Stands for a tile that reaches the horizon or is too far out: its pixels go one by one.
  WARPIX_HD static Footprint unbounded() { return {INT32_MIN, INT32_MIN, INT32_MAX, INT32_MAX}; }

  WARPIX_HD int64_t width() const { return int64_t(right) - left + 1; }
  WARPIX_HD int64_t height() const { return int64_t(bottom) - top + 1; }
  WARPIX_HD bool bounded() const { return left != INT32_MIN; }
  WARPIX_HD bool inside(const ImageShape& shape) const {
    return left >= 0 && top >= 0 && right < shape.width && bottom < shape.height;
  }
  WARPIX_HD Footprint joined(const Footprint& other) const {
    return {minOf(left, other.left), minOf(top, other.top), maxOf(right, other.right),
            maxOf(bottom, other.bottom)};
  }
};

/// Joined over a tile's four corners, this covers the tile: both kinds of map keep it convex.
WARPIX_HD Footprint cornerFootprint(const WarpKernel& kernel, int x, int y) {
  Position position{};
  int margin = 0;
  if (kernel.fixedPoint) {
    position = fixedPosition(kernel, x, y);
  } else {
    const double* m = kernel.inverse;
    const auto magnitude = [&](int i) {
      return std::fabs(m[i] * x) + std::fabs(m[i + 1] * y) + std::fabs(m[i + 2]);
    };
    const Projected<double> point = project<double>(kernel.inverse, x, y);
    // Within these bounds, rounding moves no position by as much as the margin.
    const bool wellConditioned =
        magnitude(0) + magnitude(3) < 0x1p29 * point.depth && magnitude(6) < 0x1p16 * point.depth;
    if (!wellConditioned) return Footprint::unbounded();
    position = {nearToFixed(point.x), nearToFixed(point.y)};
    margin = 1;
  }
  const int taps = int(kernel.interpolation);
  const int before = tapsBefore(taps) + margin;
  const int after = taps / 2 + margin;
  return {position.column() - before, position.row() - before, position.column() + after,
          position.row() + after};
}

/// Corners `left`, `top` and `right`, `bottom` belong to the tile.
WARPIX_HD Footprint tileFootprint(const WarpKernel& kernel, int left, int top, int right, int bottom) {
  Footprint footprint = cornerFootprint(kernel, left, top);
  for (int corner = 1; corner < 4; ++corner) {
    footprint =
        footprint.joined(cornerFootprint(kernel, corner & 1 ? right : left, corner & 2 ? bottom : top));
  }
  return footprint;
}

/// Whether every pixel of the tile comes out as exactly the fill. Floats with alpha can miss it by a bit.
WARPIX_HD bool showsOnlyFill(const WarpKernel& kernel, const Footprint& footprint) {
  const ImageShape& shape = kernel.source.shape;
  return kernel.border == Border::Constant && !(shape.type == SampleType::F32 && shape.hasAlpha()) &&
         (footprint.right < 0 || footprint.bottom < 0 || footprint.left >= shape.width ||
          footprint.top >= shape.height);
}

}  // namespace warpix
