// The positions that project() gives down a column, with doubles once for the column and not for each pixel:
// most GPUs run them at 1/32 or 1/64 of the speed of floats.
//
// With p and s a coordinate and its slope in the middle row, and e the relative change of depth per row, the
// coordinate t rows on is p + s t - s e t^2 + s e^2 t^3 / (1 + e t). The polynomial is stepped in integers,
// and the small last term is taken in floats. The sum is within a known margin of project()'s result, so it
// has the same leading bits unless a multiple of their unit lies that near. Only then is project() needed.
#pragma once

#include "kernels/common/registers.cuh"
#include "kernels/warp/warp_patch.cuh"

namespace warpix {

/// For pixels before (x, y), project() errs by at most 8 * 2^-53 times this over the square of their depth.
__device__ inline float roundingScale(const WarpKernel& kernel, double x, double y) {
  const double scale =
      maxOf(termMagnitude(kernel, 0, x, y), termMagnitude(kernel, 1, x, y)) * termMagnitude(kernel, 2, x, y);
  return __double2float_ru(scale);
}

/// For a blend that uses kBits fraction bits. The column's footprint fits a patch.
template <int kBits>
class ProjectedColumn {
 public:
  /// Positions count from `corner`. `rounding` is the roundingScale() of the tile.
  __device__ __forceinline__ ProjectedColumn(const WarpKernel& kernel, Column column, int2 corner,
                                             float rounding) {
    const double* m = kernel.inverse;
    const int before = column.rows / 2;
    const Projected<double> middle = project<double>(kernel.inverse, column.x, column.top + before);
    const double reciprocal = 1.0 / middle.depth;
    const double change = m[7] * reciprocal;
    const double slopeUnit = reciprocal * kOne;
    change_ = float(change);
    t_ = float(-before);
    const auto start = [&](double coordinate, double slope, int origin) {
      const int64_t linear = __double2ll_rn(slope);
      const int64_t square = __double2ll_rn(-slope * change);
      const int64_t first = __double2ll_rn((coordinate - origin) * kOne);
      return Axis{first - uint64_t(linear - square * before) * before,
                  uint64_t(linear + square * (1 - 2 * before)), uint64_t(2 * square),
                  float(slope) * (1.0F / kTermUnit) * change_ * change_};
    };
    axes_[0] = start(middle.x, fma(-middle.x, m[7], m[1]) * slopeUnit, corner.x);
    axes_[1] = start(middle.y, fma(-middle.y, m[7], m[4]) * slopeUnit, corner.y);

    // With |e t| <= 1/4, the doubles of project() in both rows and of the slope err by less than 64 * 2^-53
    // of `rounding` over the squared depth, the floats by 2^-20 of the last term, and the conversions by less
    // than that term's unit.
    constexpr float kReach = Column::kMostRows / 2;
    const auto inverseDepth = float(reciprocal);
    const float lastTerm =
        fmaxf(fabsf(axes_[0].cube), fabsf(axes_[1].cube)) * (kReach * kReach * kReach * 4 / 3);
    const float margin = (lastTerm * 0x1p-20F + 1) * kTermUnit +
                         rounding * inverseDepth * inverseDepth * float(kOne * 0x1p-47);
    bounded_ = fabsf(change_) <= 1 / (4 * kReach) && margin < 0x1p10F * kTermUnit;
    const unsigned bias = unsigned(margin) + 1;
    for (Axis& axis : axes_) axis.polynomial += bias;
    doubtful_ = 2 * bias << kSpareBits;
  }

  /// Whether the margin is small enough for next() to be of use.
  __device__ bool bounded() const { return bounded_; }

  struct Estimate {
    Position position;
    /// Whether its first kBits fraction bits are project()'s.
    bool sure;
  };

  /// Each row's in turn.
  __device__ __forceinline__ Estimate next() {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(fmaf(t_, change_, 1)));
    const float shape = t_ * t_ * t_ * reciprocal;
    t_ += 1;
    const uint64_t across = axes_[0].next(shape);
    const uint64_t down = axes_[1].next(shape);
    return {{int64_t(across >> (kFractionBits - 32)), int64_t(down >> (kFractionBits - 32))},
            minOf(unsigned(across) << kSpareBits, unsigned(down) << kSpareBits) > doubtful_};
  }

 private:
  /// What remains of 64 bits holds a patch's side with room to spare.
  static constexpr int kFractionBits = minOf(kBits + 32, 50);
  static constexpr auto kOne = double(int64_t(1) << kFractionBits);
  /// Those of the low word that belong to the first kBits.
  static constexpr int kSpareBits = kBits + 32 - kFractionBits;
  /// The last term is rounded to multiples of this. Within the largest margin, their count fits an int.
  static constexpr int kTermUnit = 1 << (kFractionBits - kBits - 16);

  /// One coordinate, by forward differences.
  struct Axis {
    uint64_t polynomial;
    uint64_t step;
    uint64_t stepChange;
    float cube;

    __device__ __forceinline__ uint64_t next(float shape) {
      uint64_t sum;
      asm("mad.wide.s32 %0, %1, %2, %3;"
          : "=l"(sum)
          : "r"(__float2int_rn(cube * shape)), "n"(kTermUnit), "l"(polynomial));
      polynomial = opaque(polynomial + step);
      step = opaque(step + stepChange);
      return sum;
    }
  };

  Axis axes_[2];
  float change_;
  float t_;
  bool bounded_;
  /// Positions are raised by the margin, so those are in doubt whose bits after the first kBits are this low.
  unsigned doubtful_;
};

}  // namespace warpix
