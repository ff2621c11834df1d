// The kernels that differentiate an image, and that take the length of a vector field.
// They compute in float, which is exact for the derivatives of 8-bit samples.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/border.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {

/// Stores value * scale + offset at any depth, so that a picture of a result needs no second pass.
struct ScaledTarget {
  ImageView view;
  float scale = 1;
  float offset = 0;
};

enum class SobelComponent : uint8_t { Magnitude, X, Y, XY, Direction };

/// The weights of a separable derivative filter, by distance from the centre.
struct SobelTaps {
  static constexpr int kMaxRadius = 3;

  int radius;
  float smooth[kMaxRadius + 1];
  /// For the samples after the centre; those before it get the negative. The outermost is always 1.
  float derive[kMaxRadius + 1];
};

struct SobelKernel {
  static constexpr const char* kName = "sobel";

  ImageView source;
  /// One channel, or dx and dy side by side, for each channel that is differentiated.
  ScaledTarget target;
  /// This many of the source's channels are differentiated, from the first on.
  int channels;
  SobelComponent component;
  SobelTaps taps;
  Border border;
};

/// A page and what numpy.gradient needs around it: central differences, and one-sided ones at the ends.
struct DifferenceSource {
  ImageView page;
  /// The pages on either side in a volume, with `page` itself standing in at an end.
  ImageView before;
  ImageView after;
  /// 2, or 3 in a volume.
  int axes;
  /// 1 / spacing along x, y and z.
  float inverseSpacing[3];

  /// What turns the difference of two neighbours into a derivative, given a replicated border.
  WARPIX_HD float factor(int axis, bool atEnd) const {
    return atEnd ? inverseSpacing[axis] : 0.5F * inverseSpacing[axis];
  }
  WARPIX_HD float factorX(int x) const { return factor(0, x == 0 || x == page.shape.width - 1); }
  WARPIX_HD float factorY(int y) const { return factor(1, y == 0 || y == page.shape.height - 1); }
  WARPIX_HD float factorZ() const { return factor(2, before.data == page.data || after.data == page.data); }
};

struct GradientKernel {
  static constexpr const char* kName = "gradient";

  DifferenceSource source;
  /// For each channel that is differentiated, its derivatives along `axisCount` axes from `firstAxis` on.
  ScaledTarget target;
  /// This many of the source's channels are differentiated, from the first on.
  int channels;
  int firstAxis;
  int axisCount;
};

/// The root mean square, over the colour channels, of the gradient's length.
struct MagnitudeKernel {
  static constexpr const char* kName = "magnitude";

  DifferenceSource source;
  ScaledTarget target;
};

/// The length of each pixel of 2 or 3 channels, taken as a vector.
struct FieldLengthKernel {
  static constexpr const char* kName = "field length";

  ImageView source;
  ScaledTarget target;
};

void launch(const SobelKernel& kernel, ThreadPool& threads);
void launch(Batch<SobelKernel> batch, CudaStream stream);
void launch(const GradientKernel& kernel, ThreadPool& threads);
void launch(const GradientKernel& kernel, CudaStream stream);
void launch(const MagnitudeKernel& kernel, ThreadPool& threads);
void launch(const MagnitudeKernel& kernel, CudaStream stream);
void launch(const FieldLengthKernel& kernel, ThreadPool& threads);
void launch(const FieldLengthKernel& kernel, CudaStream stream);

/// Calls `visit(std::integral_constant<int, radius>{})`.
template <class Visitor>
void withRadius(const SobelTaps& taps, Visitor&& visit) {
  if (taps.radius == 1) return visit(std::integral_constant<int, 1>{});
  if (taps.radius == 2) return visit(std::integral_constant<int, 2>{});
  return visit(std::integral_constant<int, 3>{});
}

// The scalar forms of what the formulas need; kernels/filters/derivatives-inl.hpp has those for vectors.
WARPIX_HD float rootOf(float value) { return std::sqrt(value); }
WARPIX_HD float pickConstant(bool condition, float ifTrue, float otherwise) {
  return condition ? ifTrue : otherwise;
}

#include "kernels/filters/derivative_formulas.inl"

}  // namespace warpix
