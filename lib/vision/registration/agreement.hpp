// Whether two images show the same thing under a map, or chance explains it.
#pragma once

#include "vision/registration/luma_pyramid.hpp"

namespace warpix {

/// Of the detail on one level.
struct Agreement {
  double correlation = 0;
  /// How many independent values that rests on (Bartlett 1935). Smooth areas, lines, repeats and lone bright
  /// spots give few.
  double samples = 0;
  /// The correlation in the median cell of a grid over the overlap. A logo does not raise it.
  double medianCorrelation = 0;
  /// The mean square in the median cell, and in the strongest, for the input and the reference.
  std::array<double, 2> medianEnergy = {};
  std::array<double, 2> greatestEnergy = {};
  /// Another shift does nearly as well, as on a grid.
  bool ambiguous = false;

  /// The logarithm of the likelihood ratio against unrelated images, after `freedom` parameters were fitted.
  double evidence(int freedom) const;
};

/// `level` has detail, and `map` is from the full input to the full reference.
Agreement agreementOf(const PyramidPair& pair, int level, const Matrix3& map);

/// Detail whose strongest parts are turned down to a few times the usual, so that they do not decide alone.
Plane evenedOut(const Plane& detail);

}  // namespace warpix
