// Included by orb.hpp for scalars, and by kernels/features/fast-inl.hpp for vectors.

template <bool kBright, class Bytes>
WARPIX_HD Bytes worseOf(Bytes a, Bytes b) {
  return kBright ? lesser(a, b) : greater(a, b);
}

/// The largest value that 9 adjacent elements of a ring all reach, or without `kBright` the least that none
/// of 9 exceeds.
template <bool kBright, class Bytes>
WARPIX_HD Bytes levelOfBestArc(const Bytes (&ring)[16]) {
  // Each arc is a run of 8 that starts at an odd element, with the element before or after it.
  Bytes twos[8];
  Bytes fours[8];
  WARPIX_UNROLL
  for (int i = 0; i < 8; ++i) twos[i] = worseOf<kBright>(ring[2 * i + 1], ring[(2 * i + 2) % 16]);
  WARPIX_UNROLL
  for (int i = 0; i < 8; ++i) fours[i] = worseOf<kBright>(twos[i], twos[(i + 1) % 8]);
  Bytes best = ring[0];
  WARPIX_UNROLL
  for (int i = 0; i < 8; ++i) {
    const Bytes end = worseOf<!kBright>(ring[2 * i], ring[(2 * i + 9) % 16]);
    const Bytes arc = worseOf<kBright>(worseOf<kBright>(fours[i], fours[(i + 2) % 8]), end);
    best = i == 0 ? arc : worseOf<!kBright>(best, arc);
  }
  return best;
}

/// By how much the threshold could rise before a pixel stopped being a FAST-9 corner; 0 if it is none.
/// Unlike fastScore, this stays within a byte, so that a vector holds many.
template <class Bytes>
WARPIX_HD Bytes orbStrength(Bytes centre, const Bytes (&circle)[16], Bytes threshold) {
  const Bytes brighter = excess(levelOfBestArc<true>(circle), centre);
  const Bytes darker = excess(centre, levelOfBestArc<false>(circle));
  return excess(greater(brighter, darker), threshold);
}

/// Non-maximum suppression: not 0 where the middle of 3x3 strengths is the largest. The first in row order
/// wins a tie.
template <class Bytes>
WARPIX_HD Bytes orbPeak(const Bytes (&around)[9], Bytes one) {
  const Bytes before = greater(greater(around[0], around[1]), greater(around[2], around[3]));
  const Bytes after = greater(greater(around[5], around[6]), greater(around[7], around[8]));
  return excess(around[4], greater(before, excess(after, one)));
}

/// Adds the products of the Sobel derivatives of the middle of 3 by 3 pixels.
template <class Int>
WARPIX_HD void addSobelProducts(const Int (&above)[3], const Int (&middle)[3], const Int (&below)[3],
                                Int weight, Int& xx, Int& xy, Int& yy) {
  const Int dx =
      (above[2] - above[0]) + ((middle[2] - middle[0]) + (middle[2] - middle[0])) + (below[2] - below[0]);
  const Int dy =
      (below[0] - above[0]) + ((below[1] - above[1]) + (below[1] - above[1])) + (below[2] - above[2]);
  const Int weightedDx = dx * weight;
  xx = xx + weightedDx * dx;
  xy = xy + weightedDx * dy;
  yy = yy + dy * weight * dy;
}
