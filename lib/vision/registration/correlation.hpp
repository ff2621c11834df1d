// Cross-correlation of two planes at every shift. FFT libraries choose their code by the processor, and so
// their rounding, which one result on every machine rules out.
#pragma once

#include "vision/registration/plane.hpp"

namespace warpix {

enum class Correlation {
  Plain,
  /// Frequencies that are stronger than the mean count alike (Kuglin and Hines 1975). Weaker ones are mostly
  /// noise, and are not raised.
  Phase,
};

/// At (x, y), the sum over p of `moved(p) * fixed(p + (x, y))`, or for Phase a multiple of its whitened form.
/// It is cyclic, and its sides are the powers of two that hold `room`, which holds both planes.
Plane correlate(const Plane& moved, const Plane& fixed, Size room, Correlation kind);

}  // namespace warpix
