// Included by canny.hpp for scalars, and by canny.cpp for vectors. For 8-bit samples every step is exact.

template <class Real>
struct Slope {
  Real dx;
  Real dy;
  Real square;

  /// Takes over the slope of a window of one channel if that is steeper. `at(x, y)` has both from -1 to 1.
  template <class At>
  WARPIX_HD void consider(const At& at) {
    const Real x = (at(1, -1) - at(-1, -1)) + 2.0F * (at(1, 0) - at(-1, 0)) + (at(1, 1) - at(-1, 1));
    const Real y = (at(-1, 1) - at(-1, -1)) + 2.0F * (at(0, 1) - at(0, -1)) + (at(1, 1) - at(1, -1));
    const Real own = x * x + y * y;
    dx = choose(square < own, x, dx);
    dy = choose(square < own, y, dy);
    square = choose(square < own, own, square);
  }

  /// Its square if that is a peak across the edge, and otherwise `zero`. `at(x, y)` gives the neighbours'
  /// squares. Of two equal ones side by side or one above the other, the first is the peak.
  template <class At>
  WARPIX_HD Real peak(const At& at, Real zero) const {
    constexpr float kTangent = 13573.0F / 32768;  // Of 22.5 degrees, in OpenCV's 15 bits.
    const Real x = choose(dx < zero, zero - dx, dx);
    const Real y = choose(dy < zero, zero - dy, dy);
    const Real falls = choose(dy < zero, zero - dx, dx);
    const auto between = [&](const Real& before, const Real& after) {
      return choose(before < square, choose(after <= square, square, zero), zero);
    };
    const Real above = choose(falls < zero, at(1, -1), at(-1, -1));
    const Real below = choose(falls < zero, at(-1, 1), at(1, 1));
    const Real diagonal = choose(above < square, choose(below < square, square, zero), zero);
    return choose(y < x * kTangent, between(at(-1, 0), at(1, 0)),
                  choose(x * kTangent < y - 2.0F * x, between(at(0, -1), at(0, 1)), diagonal));
  }
};
