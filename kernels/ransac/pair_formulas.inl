// How well a pair fits a map in local optimisation, for `Real` a double or a vector of doubles.

template <class Real>
struct WeightedPair {
  Real fromX, fromY, toX, toY, weight;
};

/// One homogeneous coordinate of the pair's image.
template <class Real>
WARPIX_HD Real mappedCoordinate(const Matrix3& map, int row, const WeightedPair<Real>& pair) {
  return pair.fromX * map[3 * row] + pair.fromY * map[3 * row + 1] + map[3 * row + 2];
}

/// It falls from 1 for a perfect pair to 0 at `radius`.
template <class Real>
WARPIX_HD Real msacGain(Real squaredError, double radius, Real zero) {
  const Real gain = 1.0 - squaredError / (radius * radius);
  return choose(gain > 0.0, gain, zero);
}

/// The gain at the threshold, or -1 if the pair is beyond the radius or the map's horizon.
template <class Real>
WARPIX_HD Real gainIfNear(const WeightedPair<Real>& pair, const ErrorLimits& limits, Real zero) {
  const Real depth = mappedCoordinate(limits.map, 2, pair);
  const Real dx = mappedCoordinate(limits.map, 0, pair) - pair.toX * depth;
  const Real dy = mappedCoordinate(limits.map, 1, pair) - pair.toY * depth;
  const Real squares = dx * dx + dy * dy;
  return choose(squares < depth * (limits.radius * limits.radius) * choose(depth > 0.0, depth, zero),
                msacGain(squares / (depth * depth), limits.threshold, zero), zero - 1.0);
}

/// The terms that move the pair's image onto its partner, under Tukey's biweight, which is cut off at the
/// radius. The score is the weighted gain at the threshold.
template <class Real>
WARPIX_HD PointTerms<Real> reweightedTerms(const WeightedPair<Real>& pair, const ErrorLimits& limits,
                                           const Normalisation& frame, Real zero) {
  const Real depth = mappedCoordinate(limits.map, 2, pair);
  const Real x = mappedCoordinate(limits.map, 0, pair) / depth;
  const Real y = mappedCoordinate(limits.map, 1, pair) / depth;
  const Real dx = pair.toX - x;
  const Real dy = pair.toY - y;
  const Real squaredError = dx * dx + dy * dy;
  const auto counts = squaredError < zero + limits.radius * limits.radius;
  const Real gain = msacGain(squaredError, limits.radius, zero);
  const Real weight = pair.weight * gain * gain;
  return pointTerms<Real>(choose(counts, (x - frame.centre.x) * (1 / frame.scale), zero),
                          choose(counts, (y - frame.centre.y) * (1 / frame.scale), zero),
                          choose(counts, weight * dx, zero), choose(counts, weight * dy, zero), weight, zero,
                          weight,
                          choose(counts, pair.weight * msacGain(squaredError, limits.threshold, zero), zero));
}
