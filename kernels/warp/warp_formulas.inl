// The arithmetic of a warp, over scalars or SIMD vectors. It is included once for each.
//
// A Window holds the N x N taps around a position, and offers
//   value(column, row, channel)                 a tap as a float
//   dot(column, row, channel, weights, sum)     sum plus that tap and the next, times two 16-bit weights

template <class Real>
struct Projected {
  Real x;
  Real y;
  /// Not positive beyond the horizon.
  Real depth;
};

template <class Real>
WARPIX_HD Projected<Real> project(const double (&m)[9], Real x, Real y) {
  const Real depth = (x * m[6] + m[8]) + y * m[7];
  const Real reciprocal = 1.0 / depth;
  return {((x * m[0] + m[2]) + y * m[1]) * reciprocal, ((x * m[3] + m[5]) + y * m[4]) * reciprocal, depth};
}

/// Blends opaque 8-bit taps in integers, with weights that sum to exactly kWeightOne. `tx` and `ty` have
/// kWeightBits bits. Before rounding, the error is about a tenth of a level.
template <int N, int C, class Window, class Int>
WARPIX_HD void blendIntegers(const Window& window, Int tx, Int ty, Int (&result)[C]) {
  const Int zero = tx & 0;
  if constexpr (N == 2) {
    // Times 65535 moves a share from the low weight of a pair to the high one.
    const Int corner = (tx * ty) >> kWeightBits;
    const Int bottom = corner * 65535 + ty;
    const Int top = tx * 65535 + kWeightOne - bottom;
    WARPIX_UNROLL
    for (int c = 0; c < C; ++c) {
      result[c] = window.dot(0, 1, c, bottom, window.dot(0, 0, c, top, zero + kWeightOne / 2)) >> kWeightBits;
    }
  } else {
    Int weights[2][4];
    WARPIX_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const Int t = axis == 0 ? tx : ty;
      const Int square = (t * t + kWeightOne / 2) >> kWeightBits;
      const Int cube = (square * t + kWeightOne / 2) >> kWeightBits;
      Int* w = weights[axis];
      w[0] = (square * 2 - cube - t) >> 1;
      w[2] = (square * 4 - cube * 3 + t) >> 1;
      w[3] = (cube - square) >> 1;
      w[1] = kWeightOne - w[0] - w[2] - w[3];
    }
    const Int left = (weights[0][0] & 0xFFFF) + weights[0][1] * 65536;
    const Int right = (weights[0][2] & 0xFFFF) + weights[0][3] * 65536;
    constexpr int kDropped = 7;  // Of each row's sum, so that the column's sum fits 32 bits.
    constexpr int kFractionBits = 2 * kWeightBits - kDropped;
    WARPIX_UNROLL
    for (int c = 0; c < C; ++c) {
      Int sum = zero + (1 << (kFractionBits - 1));
      WARPIX_UNROLL
      for (int row = 0; row < 4; ++row) {
        const Int rowSum = window.dot(2, row, c, right, window.dot(0, row, c, left, zero));
        sum = sum + (rowSum >> kDropped) * weights[1][row];
      }
      result[c] = sum >> kFractionBits;
    }
  }
}

/// Nearest, linear or Catmull-Rom along one axis. It weighs differences, so equal taps give their value.
/// On a tap itself the others do not count, even if they are NaN.
template <int N, class Real>
WARPIX_HD Real interpolate(const Real (&taps)[N], Real t) {
  if constexpr (N == 1) {
    return taps[0];
  } else if constexpr (N == 2) {
    return choose(t > 0.0F, taps[0] + (taps[1] - taps[0]) * t, taps[0]);
  } else {
    const Real before = ((1.0F - t * 0.5F) * t - 0.5F) * t;
    const Real next = ((2.0F - t * 1.5F) * t + 0.5F) * t;
    const Real after = (t * 0.5F - 0.5F) * t * t;
    const Real change =
        ((taps[0] - taps[1]) * before + (taps[3] - taps[1]) * after) + (taps[2] - taps[1]) * next;
    return choose(t > 0.0F, taps[1] + change, taps[1]);
  }
}

/// Blends one channel in floats, weighted by channel `alpha` unless that is negative.
template <int N, class Window, class Real>
WARPIX_HD Real blendChannel(const Window& window, Real tx, Real ty, int c, int alpha) {
  Real rows[N];
  WARPIX_UNROLL
  for (int row = 0; row < N; ++row) {
    Real taps[N];
    WARPIX_UNROLL
    for (int column = 0; column < N; ++column) {
      taps[column] = window.value(column, row, c);
      if (alpha >= 0) taps[column] = taps[column] * window.value(column, row, alpha);
    }
    rows[row] = interpolate(taps, tx);
  }
  return interpolate(rows, ty);
}

/// Divides a premultiplied colour by alpha. Where that is 0, the tap at the position gives the colour.
template <int N, class Window, class Real>
WARPIX_HD Real unpremultiplied(const Window& window, int c, Real colour, Real alpha) {
  return choose(alpha > 0.0F, colour / alpha, window.value(tapsBefore(N), tapsBefore(N), c));
}

template <int N, int C, class Window, class Real>
WARPIX_HD void blendFloats(const Window& window, Real tx, Real ty, Real (&result)[C]) {
  constexpr int kAlpha = C % 2 == 0 ? C - 1 : -1;
  result[C - 1] = blendChannel<N>(window, tx, ty, C - 1, -1);
  WARPIX_UNROLL
  for (int c = 0; c < C - 1; ++c) {
    result[c] = blendChannel<N>(window, tx, ty, c, kAlpha);
    if constexpr (kAlpha >= 0) result[c] = unpremultiplied<N>(window, c, result[c], result[kAlpha]);
  }
}
