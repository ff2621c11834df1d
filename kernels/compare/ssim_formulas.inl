// Included by ssim.hpp for scalars, and by kernels/compare/ssim.cpp for vectors, whose lanes are of type
// `Lane`.

/// The Gaussian mean of a row or a column of a window.
template <class Lane, class Real>
WARPIX_HD Real windowMean(const Real (&values)[kSsimWindow]) {
  Real sum = values[kSsimRadius] * Lane(ssimWeight(0));
  WARPIX_UNROLL
  for (int i = 1; i <= kSsimRadius; ++i)
    sum = sum + (values[kSsimRadius - i] + values[kSsimRadius + i]) * Lane(ssimWeight(i));
  return sum;
}

struct PlainFractions {
  /// dividend / (twice / 2 + offset)
  template <class Real, class Lane>
  static WARPIX_HD Real fraction(Real dividend, Real twice, Lane offset) {
    return dividend / (twice * Lane(0.5) + offset);
  }
};

/// 1 - SSIM of a window, from the means of the two images' sum, its square, their gap and its square.
/// This is Wang et al.'s (2004) equation 13 rearranged: it needs four means rather than five, is exactly 0
/// where the images are equal, and its rounding error shrinks with their difference.
template <class Fractions = PlainFractions, class Lane, class Real>
WARPIX_HD Real ssimLoss(const Real (&means)[kSsimMoments], Lane white) {
  const Real sumSquared = means[0] * means[0];
  const Real gapSquared = means[2] * means[2];
  const Real sumVariance = means[1] - sumSquared;
  const Real gapVariance = means[3] - gapSquared;
  const Lane c1 = Lane(0.01 * 0.01) * white * white;
  const Lane c2 = Lane(0.03 * 0.03) * white * white;
  const Real luminanceLoss = Fractions::fraction(gapSquared, sumSquared + gapSquared, c1);
  const Real structureLoss = Fractions::fraction(gapVariance, sumVariance + gapVariance, c2);
  return luminanceLoss + structureLoss - luminanceLoss * structureLoss;
}

/// A loss in the units that are summed, ready to be truncated. Rounding may have left it outside 0 to 2.
template <class Real>
WARPIX_HD Real scaledSsimLoss(Real loss, Real zero) {
  const Real most = zero + 2.0F;
  return choose(loss < most, choose(zero < loss, loss, zero), most) * kSsimLossUnits + 0.5F;
}
