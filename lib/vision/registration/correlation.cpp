#include "vision/registration/correlation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/elementary.hpp"

namespace warpix {
namespace {

/// Sides are multiples of this, so that loops over it become vector instructions.
constexpr int kFourierLanes = 8;

struct ComplexPlane {
  Plane real, imaginary;
};

void butterflies(float* __restrict aReal, float* __restrict aImaginary, float* __restrict bReal,
                 float* __restrict bImaginary, SineCosine<float> turn, int count) {
  for (int i = 0; i < count / kFourierLanes * kFourierLanes; ++i) {
    const float real = bReal[i] * turn.cosine + bImaginary[i] * turn.sine;
    const float imaginary = bImaginary[i] * turn.cosine - bReal[i] * turn.sine;
    bReal[i] = aReal[i] - real;
    bImaginary[i] = aImaginary[i] - imaginary;
    aReal[i] += real;
    aImaginary[i] += imaginary;
  }
}

/// Radix 2, by decimation in time (Cooley and Tukey 1965).
void transformColumns(ComplexPlane& data) {
  auto& [real, imaginary] = data;
  const int count = real.height(), width = real.width();
  for (int row = 1, reversed = 0; row < count; ++row) {
    int bit = count / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (row >= reversed) continue;
    std::swap_ranges(real[row], real[row] + width, real[reversed]);
    std::swap_ranges(imaginary[row], imaginary[row] + width, imaginary[reversed]);
  }
  for (int half = 1; half < count; half *= 2) {
    for (int k = 0; k < half; ++k) {
      const SineCosine<float> turn = sinCosDegrees(180.0F * float(k) / float(half));
      for (int row = k; row < count; row += 2 * half)
        butterflies(real[row], imaginary[row], real[row + half], imaginary[row + half], turn, width);
    }
  }
}

Plane transposed(const Plane& plane) {
  Plane result(Image({plane.height(), plane.width(), 1, SampleType::F32}));
  for (int top = 0; top < plane.height(); top += kFourierLanes) {
    const float* rows[kFourierLanes];
    for (int i = 0; i < kFourierLanes; ++i) rows[i] = plane[top + i];
    for (int x = 0; x < plane.width(); ++x) {
      float* target = result[x] + top;
      for (int i = 0; i < kFourierLanes; ++i) target[i] = rows[i][x];
    }
  }
  return result;
}

/// The discrete Fourier transform, transposed.
ComplexPlane fourierTransform(ComplexPlane data) {
  transformColumns(data);
  data = {transposed(data.real), transposed(data.imaginary)};
  transformColumns(data);
  return data;
}

}  // namespace

Plane correlate(const Plane& moved, const Plane& fixed, Size room, Correlation kind) {
  const auto sideFor = [](int side) { return int(std::bit_ceil(unsigned(std::max(side, kFourierLanes)))); };
  const auto padded = [&](const Plane& plane) {
    Plane result(Size{sideFor(room.width), sideFor(room.height)});
    for (int y = 0; y < plane.height(); ++y) std::copy_n(plane[y], plane.width(), result[y]);
    return result;
  };
  // Two real planes share one transform, and its symmetry tells them apart.
  const ComplexPlane both = fourierTransform({padded(moved), padded(fixed)});
  const Size size = both.real.size();
  ComplexPlane cross{Plane(size), Plane(size)};
  const auto scale = float(0.25 / both.real.area());
  for (int y = 0; y < size.height; ++y) {
    const int mirror = -y & (size.height - 1);
    const float *p = both.real[y], *q = both.imaginary[y], *r = both.real[mirror],
                *s = both.imaginary[mirror];
    float *real = cross.real[y], *imaginary = cross.imaginary[y];
    for (int x = 0; x < size.width; ++x) {
      const int m = -x & (size.width - 1);
      // The conjugate of the cross-power spectrum, whose forward transform is the inverse one.
      real[x] = 2 * scale * (p[x] * s[m] + q[x] * r[m]);
      imaginary[x] = scale * ((p[x] * p[x] + q[x] * q[x]) - (r[m] * r[m] + s[m] * s[m]));
    }
  }
  if (kind == Correlation::Phase) {
    const Plane power = Plane::of(size, [&](int x, int y) {
      return std::sqrt(cross.real[y][x] * cross.real[y][x] + cross.imaginary[y][x] * cross.imaginary[y][x]);
    });
    const float floor = 2 * float(power.mean()) + 1e-30F;
    const Plane gain = Plane::of(size, [&](int x, int y) { return 1 / (power[y][x] + floor); });
    cross = {cross.real * gain, cross.imaginary * gain};
  }
  return fourierTransform(std::move(cross)).real;
}

}  // namespace warpix
