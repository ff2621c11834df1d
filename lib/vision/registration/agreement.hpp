// Whether two images show the same thing under a map, or chance explains it.
#pragma once

#include <array>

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
  /// Of the input and of the reference.
  struct Energies {
    /// The mean square in the strongest cell.
    double greatest = 0;
    /// What the other image leaves unexplained of it, in the cells at the lower and the upper quartile.
    double lowRest = 0;
    double highRest = 0;
  };
  std::array<Energies, 2> energies;
  /// Another shift does nearly as well, as on a grid.
  bool ambiguous = false;

  /// The logarithm of the likelihood ratio against unrelated images, after `freedom` parameters were fitted.
  double evidence(int freedom) const;
  /// Whether most cells take part, by so many standard deviations of chance.
  bool isSpread(double deviations = 3.5) const;
};

/// `level` has detail, and `map` is from the full input to the full reference.
Agreement agreementOf(const PyramidPair& pair, int level, const Matrix3& map);

/// Detail whose strongest parts are turned down to a few times the usual, so that they do not decide alone.
Plane evenedOut(const Plane& detail);

}  // namespace warpix
