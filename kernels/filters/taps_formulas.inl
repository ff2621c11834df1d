// The weighted sum that resizing and convolution are made of. It is included once for scalars and once for
// each SIMD target.

/// Long filters are summed in blocks of this many taps, which keeps rounding errors small.
constexpr int kBlockTaps = 128;

/// Adds weights[k] times tap k, for k from `begin` to `end`, to each of N sums that start at zero;
/// `load(k, taps)` gives that tap for each. A tap without weight does not count, even if it is NaN. If the
/// taps are known to be finite, kFinite leaves out that test, which changes no sum.
template <bool kFinite, int N, class Real, class Load>
WARPIX_HD void sumTapBlock(const float* weights, int begin, int end, Real (&sums)[N], const Load& load) {
  for (int k = begin; k < end; ++k) {
    const float weight = weights[k];
    if (!kFinite && weight == 0) continue;
    Real taps[N];
    load(k, taps);
    WARPIX_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = sums[i] + taps[i] * weight;
  }
}

/// Adds `count` taps to the sums, block by block.
template <bool kFinite = false, int N, class Real, class Load>
WARPIX_HD void addWeightedTaps(const float* weights, int count, Real (&sums)[N], const Load& load) {
  for (int begin = 0; begin < count; begin += kBlockTaps) {
    Real block[N] = {};
    sumTapBlock<kFinite>(weights, begin, minOf(begin + kBlockTaps, count), block, load);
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
