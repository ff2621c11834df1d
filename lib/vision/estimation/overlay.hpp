// Logos, captions and date stamps, which match perfectly whatever lies behind them.
#pragma once

#include <bitset>

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// Inliers that may be an overlay: they crowd into a small part of the overlap, and are shifted and perhaps
/// scaled but not turned.
class Overlay {
 public:
  /// Nothing unless most inliers of `fit`, which has a matrix, are like that.
  static std::optional<Overlay> among(const PairSet& set, const Fit& fit, const FitOptions& options);

  /// Whether it is at the same place in both images.
  bool isFixed() const { return fixed_; }

  /// Whether the images show something beside it, and under `fit` that does not agree. Without pixels,
  /// whether there are several outliers and it looks like a line of text, or for matches, is fixed.
  bool liesOnDifferentPictures(Stream& stream, const Fit& fit, const FitOptions& options) const;

  /// The pairs that do not move with it.
  std::vector<PointPair> otherPairs(std::span<const PointPair> pairs) const;

 private:
  static constexpr int kCells = 16;

  /// From the input to the reference.
  Matrix3 motion_;
  bool fixed_ = false;
  bool lineOfText_ = false;
  /// From the reference to a grid of kCells x kCells unit squares over the overlap.
  Matrix3 toGrid_;
  /// The cells that hold a match of the overlay, and their neighbours.
  std::bitset<size_t(kCells) * kCells> covered_;
};

}  // namespace warpix
