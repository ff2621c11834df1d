// Included by pyramid.hpp for scalars, and by kernels/features/pyramid.cpp for vectors.

/// `share` is the second's, in 256ths.
template <class Int, class Share>
WARPIX_HD Int mixedLevels(Int first, Int second, Share share) {
  return first + (((second - first) * share + 128) >> 8);
}

/// Adds the two samples at one distance from the centre. A blur starts at the centre and works outwards.
template <class Real>
WARPIX_HD Real withBlurPair(Real sum, Real pairSum, float weight) {
  return sum + pairSum * weight;
}
