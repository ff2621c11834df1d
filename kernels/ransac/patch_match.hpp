// Small patches of two images, compared for direct (photometric) refinement.
#pragma once

#include "kernels/common/elementary.hpp"

namespace warpix {

/// Sums over a patch of five signals, and of the product of each two. Each column is summed from the top, and
/// the columns are added from the left.
struct PatchSums {
  /// The reference's Laplacian, the reference, the warped input, and the reference's derivatives.
  enum Signal { L, A, B, X, Y, kSignals };
  static constexpr int kTerms = kSignals + kSignals * (kSignals + 1) / 2;
  static constexpr int kSide = 16;

  /// `second` is at most `first`.
  WARPIX_HD static constexpr int productTerm(int first, int second) {
    return kSignals + first * (first + 1) / 2 + second;
  }

  float terms[kTerms];
};

/// What refinement needs of a patch. All zeros stand for one that is not usable.
struct PatchOutcome {
  /// False if the patch is outside the input, flat or not finite.
  bool usable;
  /// Whether the two sides match, and whether little more than resampling is left between them.
  bool matches;
  bool isClose;
  /// What refinement minimises. A logarithm makes it robust to patches that do not match.
  double cost;
  // The rest is 0 unless they match.
  /// The inverse variances of the patch's shift across and down, times the pixels that share one error.
  double precisionX, precisionY;
  /// Its part of the cost's normal equations: the weighted residual, and the information matrix.
  double residualX, residualY;
  double xx, xy, yy;
};

/// Regresses a patch of the input on the reference's, with an offset, a gain and a blur of its own. Blur adds
/// a multiple of the Laplacian; modelling it keeps differences of focus, zoom and interpolation from biasing
/// the shift.
class PatchMatch {
 public:
  WARPIX_HD static PatchOutcome of(const PatchSums& sums) { return PatchMatch().outcomeOf(sums); }

 private:
  using S = PatchSums;

  /// A patch whose normalised cross-correlation is lower is an outlier.
  static constexpr double kMinCorrelation = 0.5;
  /// Added to the share of a patch's variance that is left as residual, to stand for resampling and noise.
  static constexpr double kResidualFloor = 0.01;
  /// A patch that leaves a smaller share matches closely.
  static constexpr double kCloseResidual = 0.1;

  WARPIX_HD PatchOutcome outcomeOf(const PatchSums& sums) {
    constexpr int kPixels = S::kSide * S::kSide;
    for (const float term : sums.terms) {
      if (!std::isfinite(term)) return {};
    }
    WARPIX_UNROLL
    for (int i = 0; i < S::kSignals; ++i) {
      WARPIX_UNROLL
      for (int j = 0; j <= i; ++j)
        moments_[i][j] = sums.terms[S::productTerm(i, j)] - double(sums.terms[i]) * sums.terms[j] / kPixels;
    }
    if (varies(sums, S::L)) regressOut<S::L>();
    if (!varies(sums, S::A) || !varies(sums, S::B)) return {};
    const double covariance = moments_[S::B][S::A];
    const double gain = covariance / moments_[S::A][S::A];
    const double variance = moments_[S::B][S::B];
    const bool matches = covariance > kMinCorrelation * std::sqrt(moments_[S::A][S::A] * variance);
    regressOut<S::A>();
    const double share = matches ? moments_[S::B][S::B] / variance : 1 - kMinCorrelation * kMinCorrelation;
    const double residual = maxOf(share, 0.0) + kResidualFloor;
    PatchOutcome outcome{true, matches, residual < kCloseResidual, logarithm(residual)};
    if (!matches) return outcome;
    const double precision = kPixels * gain * gain / (variance * residual);
    const double weight = gain / (variance * residual);
    outcome.precisionX = precision * moments_[S::X][S::X];
    outcome.precisionY = precision * moments_[S::Y][S::Y];
    outcome.residualX = weight * moments_[S::X][S::B];
    outcome.residualY = weight * moments_[S::Y][S::B];
    outcome.xx = weight * gain * moments_[S::X][S::X];
    outcome.xy = weight * gain * moments_[S::Y][S::X];
    outcome.yy = weight * gain * moments_[S::Y][S::Y];
    return outcome;
  }

  /// Whether a signal's variance exceeds the rounding error of its sums.
  WARPIX_HD bool varies(const PatchSums& sums, S::Signal signal) const {
    return moments_[signal][signal] > 1e-4 * sums.terms[S::productTerm(signal, signal)];
  }

  /// Replaces the later signals by their residuals after regression on this one (a Schur complement).
  template <S::Signal kSignal>
  WARPIX_HD void regressOut() {
    WARPIX_UNROLL
    for (int i = kSignal + 1; i < S::kSignals; ++i) {
      const double slope = moments_[i][kSignal] / moments_[kSignal][kSignal];
      WARPIX_UNROLL
      for (int j = kSignal + 1; j <= i; ++j) moments_[i][j] -= slope * moments_[j][kSignal];
    }
  }

  /// The lower triangle of the signals' covariance, times the pixels.
  double moments_[S::kSignals][S::kSignals] = {};
};

}  // namespace warpix
