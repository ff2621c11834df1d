// The arithmetic of kernels/filters/derivatives.hpp, where `Number` is float or a SIMD vector of floats.
// No include guard: it is read once for scalars and once for each instruction set.

/// `line` holds the 2 * kRadius + 1 values around the centre. Sobel filters along x first, then along y.
template <int kRadius, class Number>
WARPIX_HD Number smoothedAlong(const SobelTaps& taps, const Number* line) {
  Number sum = line[kRadius] * taps.smooth[0];
  WARPIX_UNROLL
  for (int k = 1; k <= kRadius; ++k) sum = sum + (line[kRadius - k] + line[kRadius + k]) * taps.smooth[k];
  return sum;
}

template <int kRadius, class Number>
WARPIX_HD Number derivedAlong(const SobelTaps& taps, const Number* line) {
  Number sum = line[2 * kRadius] - line[0];
  WARPIX_UNROLL
  for (int k = 1; k < kRadius; ++k) sum = sum + (line[kRadius + k] - line[kRadius - k]) * taps.derive[k];
  return sum;
}

template <class Number, class Factor>
WARPIX_HD Number differenceOf(Number before, Number after, Factor factor) {
  return (after - before) * factor;
}

template <int kParts, class Number>
WARPIX_HD Number sumOfSquares(const Number* parts) {
  Number sum = parts[0] * parts[0];
  WARPIX_UNROLL
  for (int i = 1; i < kParts; ++i) sum = sum + parts[i] * parts[i];
  return sum;
}

/// The root mean square of the lengths of kVectors vectors, which have kParts components in all.
/// With `anyRange`, for float sources, squares that would overflow or vanish are scaled by a power of two.
template <int kParts, int kVectors, class Number>
WARPIX_HD Number lengthOf(const Number* parts, bool anyRange) {
  constexpr float kShare = 1.0F / kVectors;
  const Number sum = sumOfSquares<kParts>(parts);
  if (!anyRange) return rootOf(kVectors == 1 ? sum : sum * kShare);
  const auto huge = sum > 0x1p100F;
  const auto visible = sum > 0x1p-100F;
  const Number scale = pickConstant(huge, 0x1p-70F, 1.0F) * pickConstant(visible, 1.0F, 0x1p100F);
  const Number inverse = pickConstant(huge, 0x1p70F, 1.0F) * pickConstant(visible, 1.0F, 0x1p-100F);
  Number scaled[kParts];
  WARPIX_UNROLL
  for (int i = 0; i < kParts; ++i) scaled[i] = parts[i] * scale;
  return rootOf(sumOfSquares<kParts>(scaled) * kShare) * inverse;
}
