// One step of the distance between two f32 descriptors. `Real` is float or a vector of them.

template <MatchCost kCost, class Real>
WARPIX_HD Real withDifferenceAdded(Real sum, Real query, Real reference) {
  const Real difference = query - reference;
  if constexpr (kCost == MatchCost::SquaredDifferences) {
    return sum + difference * difference;
  } else {
    return sum + absoluteOf(difference);
  }
}
