// The weighted sum that resizing and convolution are made of. It is included once for scalars and once for
// each SIMD target.

/// Adds weights[k] times tap k to each of N sums; `load(k, taps)` gives that tap for each. A tap without
/// weight does not count, even if it is NaN. Long filters are summed in blocks, which keeps rounding errors
/// small.
template <int N, class Real, class Load>
WARPIX_HD void addWeightedTaps(const float* weights, int count, Real (&sums)[N], const Load& load) {
  constexpr int kBlockTaps = 128;
  for (int begin = 0; begin < count; begin += kBlockTaps) {
    Real block[N] = {};
    const int end = minOf(begin + kBlockTaps, count);
    for (int k = begin; k < end; ++k) {
      const float weight = weights[k];
      if (weight == 0) continue;
      Real taps[N];
      load(k, taps);
      WARPIX_UNROLL
      for (int i = 0; i < N; ++i) block[i] = block[i] + taps[i] * weight;
    }
    WARPIX_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = sums[i] + block[i];
  }
}

/// Unpremultiplies by alpha, the last of an even number of channels. Where alpha is 0, so are the colours.
template <int C, class Real>
WARPIX_HD void divideByAlpha(Real (&pixel)[C]) {
  if constexpr (C % 2 == 0) {
    WARPIX_UNROLL
    for (int c = 0; c < C - 1; ++c) pixel[c] = choose(pixel[C - 1] > 0.0F, pixel[c] / pixel[C - 1], Real{});
  }
}
