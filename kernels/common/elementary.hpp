// Elementary functions built from exactly rounded operations, because libm and CUDA differ in the last bit.
// `Real` is float or double; results are within a few units in the last place.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

constexpr double kPi = 3.14159265358979323846;
constexpr double kLn2 = 0.69314718055994530942;

template <class Real>
struct SineCosine {
  Real sine;
  Real cosine;
};

/// Exact at multiples of 90 degrees. `degrees` is finite.
template <class Real>
WARPIX_HD SineCosine<Real> sinCosDegrees(Real degrees) {
  const Real turn = std::fmod(degrees, Real(360));
  const Real quadrant = std::floor(turn / Real(90) + Real(0.5));
  const Real x = (turn - Real(90) * quadrant) * Real(kPi / 180);
  Real sine = 1;
  Real cosine = 1;
  WARPIX_UNROLL
  for (int k = sizeof(Real) == 4 ? 5 : 9; k >= 1; --k) {
    sine = Real(1) - sine * (x * x) * Real(1.0 / ((2 * k) * (2 * k + 1)));
    cosine = Real(1) - cosine * (x * x) * Real(1.0 / ((2 * k - 1) * (2 * k)));
  }
  sine *= x;
  // Subtracting from zero never gives a negative zero.
  switch (int(quadrant) & 3) {
    case 0:
      return {sine, cosine};
    case 1:
      return {cosine, Real(0) - sine};
    case 2:
      return {Real(0) - sine, -cosine};
    default:
      return {-cosine, sine};
  }
}

/// In (-180, 180], exact at multiples of 45 degrees, and 0 at the origin. Free of branches, so it vectorises.
template <class Real>
WARPIX_HD Real atan2Degrees(Real y, Real x) {
  const Real absX = std::fabs(x);
  const Real absY = std::fabs(y);
  const bool steep = absY > absX;
  const Real small = steep ? absX : absY;
  const Real large = steep ? absY : absX;
  // Measure from the nearer of 0 and 45 degrees, where the series converges quickly.
  const bool diagonal = small > Real(0.41421356237309503) * large;
  const Real divisor = diagonal ? small + large : large;
  const Real t = (diagonal ? small - large : small) / (divisor == 0 ? Real(1) : divisor);
  Real series = 0;
  WARPIX_UNROLL
  for (int k = sizeof(Real) == 4 ? 7 : 19; k >= 0; --k) series = Real(1.0 / (2 * k + 1)) - series * (t * t);
  Real angle = series * t * Real(180 / kPi) + (diagonal ? Real(45) : Real(0));
  angle = steep ? Real(90) - angle : angle;
  angle = x < 0 ? Real(180) - angle : angle;
  return y < 0 ? Real(0) - angle : angle;
}

/// e^x, with x limited to where the result is a normal number.
template <class Real>
WARPIX_HD Real exponential(Real x) {
  constexpr bool kSingle = sizeof(Real) == 4;
  constexpr double kLn2High = 0.693359375;  // Few bits, so that its product with the exponent is exact.
  x = clampTo(x, Real(kSingle ? -87 : -708), Real(kSingle ? 88 : 709));
  const Real exponent = std::floor(x * Real(1 / kLn2) + Real(0.5));
  const Real rest = (x - exponent * Real(kLn2High)) - exponent * Real(-2.121944400546905827679e-4);
  Real series = 1;
  WARPIX_UNROLL
  for (int k = kSingle ? 7 : 13; k >= 1; --k) series = Real(1) + series * rest * Real(1.0 / k);
  if constexpr (kSingle) {
    return series * bitCast<float>((int32_t(exponent) + 127) << 23);
  } else {
    return series * bitCast<double>((int64_t(exponent) + 1023) << 52);
  }
}

/// The natural logarithm of a finite, positive number.
WARPIX_HD double logarithm(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < 0.70710678118654752) {
    mantissa *= 2;
    --exponent;
  }
  const double t = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int k = 11; k >= 0; --k) series = 1.0 / (2 * k + 1) + series * (t * t);
  return 2 * t * series + exponent * kLn2;
}

}  // namespace warpix
