// Included by difference.hpp for scalars, and by kernels/compare/difference.cpp for vectors.

/// How far apart two f32 samples are, given `gap`, the size of their difference. NaN equals only NaN, and
/// what is not a finite distance becomes `farthest`.
template <class Real>
WARPIX_HD Real floatDistance(Real a, Real b, Real gap, Real zero, Real farthest) {
  // NOLINTBEGIN(misc-redundant-expression): a NaN is the one value that is not equal to itself.
  const Real ifNotFinite = choose(a == a, farthest, choose(b == b, farthest, zero));
  // NOLINTEND(misc-redundant-expression)
  return choose(a == b, zero, choose(gap < farthest, gap, ifNotFinite));
}
