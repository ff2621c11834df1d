// Small patches of two images, compared for direct (photometric) refinement.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/common/elementary.hpp"
#include "kernels/ransac/patches.hpp"
#include "vision/estimation/gauss_newton.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {

/// Smoothed luma, whose pixel (x, y) is the image's (x, y) * step.
struct LumaLevel {
  Image image;
  double step = 1;

  static LumaLevel of(Stream& stream, const Image& picture, int halvings) {
    LumaLevel level{toLuma(stream, picture, SampleType::F32)};
    if (halvings == 0) level.image = binomialOf(stream, level.image, 1);
    for (int i = 0; i < halvings; ++i) level = level.halved(stream);
    return level;
  }
  LumaLevel halved(Stream& stream) const { return {binomialOf(stream, image, 2), 2 * step}; }
};

/// Regresses a patch of the input on the reference's, with an offset, a gain and a blur of its own. Blur adds
/// a multiple of the Laplacian; modelling it keeps differences of focus, zoom and interpolation from biasing
/// the shift.
class PatchMatch {
 public:
  explicit PatchMatch(const PatchSums& sums) {
    const auto finite = [](float term) { return std::isfinite(term); };
    if (!std::all_of(std::begin(sums.terms), std::end(sums.terms), finite)) return;
    WARPIX_UNROLL
    for (int i = 0; i < S::kSignals; ++i) {
      WARPIX_UNROLL
      for (int j = 0; j <= i; ++j) {
        moments_[i][j] = sums.terms[S::productTerm(i, j)] -
                         double(sums.terms[i]) * sums.terms[j] / (PatchKernel::kSide * PatchKernel::kSide);
      }
    }
    if (varies(sums, S::L)) regressOut<S::L>();
    usable_ = varies(sums, S::A) && varies(sums, S::B);
    if (!usable_) return;
    const double covariance = moments_[S::B][S::A];
    gain_ = covariance / moments_[S::A][S::A];
    matches_ = covariance > kMinCorrelation * std::sqrt(moments_[S::A][S::A] * moments_[S::B][S::B]);
    variance_ = moments_[S::B][S::B];
    regressOut<S::A>();
    const double share = matches_ ? moments_[S::B][S::B] / variance_ : 1 - kMinCorrelation * kMinCorrelation;
    residualShare_ = std::max(share, 0.0) + kResidualFloor;
  }

  /// The patch's part of the cost's normal equations.
  struct Term {
    Point weightedResidual;
    GaussNewtonStep::Information information;
  };
  /// Nothing unless the two sides match.
  std::optional<Term> term() const {
    if (!matches_) return std::nullopt;
    const double weight = gain_ / (variance_ * residualShare_);
    const double information = weight * gain_;
    return Term{{weight * moments_[S::X][S::B], weight * moments_[S::Y][S::B]},
                {information * moments_[S::X][S::X], information * moments_[S::Y][S::X],
                 information * moments_[S::Y][S::Y]}};
  }

  /// All that refinement keeps of a patch.
  struct Outcome {
    /// False if the patch is outside the input, flat or not finite.
    bool usable;
    double residualShare;
    /// The inverse variances of the patch's shift across and down, times the pixels that share one error.
    Point information;
    std::optional<Term> term;

    /// The cost that refinement minimises. The logarithm makes it robust to patches that do not match.
    double cost() const { return logarithm(residualShare); }
    /// Whether little more than resampling is left between the two.
    bool isClose() const { return residualShare < kCloseResidual; }
  };
  Outcome outcome() const {
    const double weight =
        matches_ ? PatchKernel::kSide * PatchKernel::kSide * gain_ * gain_ / (variance_ * residualShare_) : 0;
    return {usable_, residualShare_, {weight * moments_[S::X][S::X], weight * moments_[S::Y][S::Y]}, term()};
  }

 private:
  using S = PatchSums;

  /// A patch whose normalised cross-correlation is lower is an outlier.
  static constexpr double kMinCorrelation = 0.5;
  /// Added to the share of a patch's variance that is left as residual, to stand for resampling and noise.
  static constexpr double kResidualFloor = 0.01;
  /// A patch that leaves a smaller share matches closely.
  static constexpr double kCloseResidual = 0.1;

  /// Whether a signal's variance exceeds the rounding error of its sums.
  bool varies(const PatchSums& sums, S::Signal signal) const {
    return moments_[signal][signal] > 1e-4 * sums.terms[S::productTerm(signal, signal)];
  }

  /// Replaces the later signals by their residuals after regression on this one (a Schur complement).
  template <S::Signal kSignal>
  void regressOut() {
    WARPIX_UNROLL
    for (int i = kSignal + 1; i < S::kSignals; ++i) {
      const double slope = moments_[i][kSignal] / moments_[kSignal][kSignal];
      WARPIX_UNROLL
      for (int j = kSignal + 1; j <= i; ++j) moments_[i][j] -= slope * moments_[j][kSignal];
    }
  }

  /// The lower triangle of the signals' covariance, times the pixels.
  double moments_[S::kSignals][S::kSignals] = {};
  bool usable_ = false;
  bool matches_ = false;
  double gain_ = 0;
  double variance_ = 0;
  double residualShare_ = 1;
};

}  // namespace warpix
