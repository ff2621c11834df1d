// Included by median.hpp for scalars, and by median.cpp for vectors.

/// Sorting networks over integers. The compiler drops the comparisons whose results are not used.
struct MedianNetwork {
  template <class Key>
  static WARPIX_HD void order(Key& a, Key& b) {
    const Key low = minOf(a, b);
    b = maxOf(a, b);
    a = low;
  }

  template <class Key, int kSide>
  static WARPIX_HD void sort(Key (&keys)[kSide]) {
    order(keys[0], keys[1]);
    if constexpr (kSide == 3) {
      order(keys[1], keys[2]);
      order(keys[0], keys[1]);
    } else {
      order(keys[3], keys[4]);
      order(keys[2], keys[4]);
      order(keys[2], keys[3]);
      order(keys[0], keys[3]);
      order(keys[0], keys[2]);
      order(keys[1], keys[4]);
      order(keys[1], keys[3]);
      order(keys[1], keys[2]);
    }
  }

  /// `ranks[r][i]` is the key of rank r in line i of the window; neighbouring windows share those sorts. Once
  /// the ranks are sorted too, the median lies on three diagonals (Kolte, Smith and Su 1999).
  template <bool kMayHoldNan, class Key, int kSide>
  static WARPIX_HD Key median(Key (&ranks)[kSide][kSide], Key nan) {
    constexpr int kLast = kSide - 1;
    Key diagonal[kSide];
    WARPIX_UNROLL
    for (int r = 0; r < kSide; ++r) {
      sort(ranks[r]);
      diagonal[r] = ranks[r][kLast - r];
    }
    sort(diagonal);
    Key three[3] = {ranks[0][kLast - 1], diagonal[kSide / 2], ranks[1][kLast]};
    if constexpr (kSide == 5) {
      WARPIX_UNROLL
      for (int r = 1; r < kLast; ++r) {
        three[0] = maxOf(three[0], ranks[r][kLast - 1 - r]);
        three[2] = minOf(three[2], ranks[r + 1][kLast - r]);
      }
      sort(three);
    }
    return kMayHoldNan ? choose(ranks[kLast][kLast] == nan, nan, three[1]) : three[1];
  }
};
