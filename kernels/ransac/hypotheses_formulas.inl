// How well a pair fits a hypothesis, for `Real` a float or a vector of floats.

/// The squared distance from the image of (x1, y1) to (x2, y2), and at most `far`, which is kFarError.
template <class Real>
WARPIX_HD Real squaredTransferError(const Hypothesis& map, Real x1, Real y1, Real x2, Real y2, Real far) {
  const Real depth = x1 * map.m[6] + y1 * map.m[7] + map.m[8];
  const Real dx = x1 * map.m[0] + y1 * map.m[1] + map.m[2] - x2 * depth;
  const Real dy = x1 * map.m[3] + y1 * map.m[4] + map.m[5] - y2 * depth;
  const Real error = (dx * dx + dy * dy) / (depth * depth);
  return choose(depth > 0.0F, choose(error < far, error, far), far);
}

/// The truncated cost of MSAC (Torr and Zisserman, 2000) as a gain: `weight` for a perfect pair, falling to
/// `zero` at the threshold. Its integer part is summed.
template <class Real>
WARPIX_HD Real pairScore(Real squaredError, Real weight, float inverseThresholdSquared, Real zero) {
  const Real gain = 1.0F - squaredError * inverseThresholdSquared;
  return choose(gain > 0.0F, gain * weight, zero);
}
