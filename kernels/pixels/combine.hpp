// The kernel that makes one image of two, pixel by pixel.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/pixel_access.hpp"

namespace warpix {

/// Over puts the other image on top, and Under the source. Both are Porter and Duff's "over" (1984).
enum class CombineOp : uint8_t {
  Add,
  Subtract,
  Difference,
  Min,
  Max,
  Multiply,
  Divide,
  Blend,
  Mask,
  Over,
  Under
};

/// The images are of one size, and of any depths. One colour channel stands for all of the target's.
struct CombineKernel {
  static constexpr const char* kName = "combine";

  ImageView source;
  ImageView other;
  ImageView target;
  CombineOp op = CombineOp::Add;
  /// The other's share of a blend, or the opacity of what lies on top.
  float weight = 1;
  /// From the source's units, in which the work is done, to the target's.
  float scale = 1;
  /// For Mask, in the source's units. The last serves all further channels.
  float fill[4] = {};

  /// Whether combinedSample() stands for the formula.
  bool isPlain() const {
    const auto suits = [&](const ImageShape& shape) {
      return shape.type == target.shape.type && shape.channels == target.shape.channels &&
             !shape.hasAlpha() && !shape.hasNoData;
    };
    return op <= CombineOp::Blend && suits(source.shape) && suits(other.shape) && suits(target.shape);
  }
};

void launch(const CombineKernel& kernel, ThreadPool& threads);
void launch(Batch<CombineKernel> batch, CudaStream stream);

#include "kernels/pixels/combine_formulas.inl"

/// Integers keep their type where that is exact, which is faster.
template <CombineOp kOp, class T>
WARPIX_HD T combinedSample(T a, T b, float weight) {
  constexpr float kWhite = whiteOf(kSampleTypeOf<T>);
  if constexpr (std::is_integral_v<T> && kOp <= CombineOp::Max) {
    if (kOp == CombineOp::Add) return T(a + minOf(b, T(~a)));
    if (kOp == CombineOp::Subtract) return T(maxOf(a, b) - b);
    if (kOp == CombineOp::Difference) return T(maxOf(a, b) - minOf(a, b));
    return kOp == CombineOp::Min ? minOf(a, b) : maxOf(a, b);
  } else if constexpr (std::is_integral_v<T> && kOp == CombineOp::Blend) {
    const float rounded = CombineFormula::arithmetic<float>(kOp, a, b, kWhite, weight) + 0.5F;
    return T(int(rounded));  // A mean needs no clamping.
  } else {
    return toSample<T>(CombineFormula::arithmetic<float>(kOp, a, b, kWhite, weight));
  }
}

/// Calls `visit(std::integral_constant)` with the operation of a plain kernel.
template <CombineOp kFirst = CombineOp::Add, class Visitor>
void withPlainOp(CombineOp op, const Visitor& visit) {
  if constexpr (kFirst != CombineOp::Blend) {
    if (op != kFirst) return withPlainOp<static_cast<CombineOp>(int(kFirst) + 1)>(op, visit);
  }
  visit(std::integral_constant<CombineOp, kFirst>());
}

}  // namespace warpix
