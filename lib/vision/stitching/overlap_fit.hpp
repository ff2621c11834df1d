// Measures on the pixels how two images lie on each other, cell by cell (Lucas and Kanade 1981).
#pragma once

#include "vision/stitching/link.hpp"

namespace warpix::stitching {

struct OverlapFit {
  Matrix3 matrix;
  /// One for each cell in which the images agree by more than chance. A blank overlap has none.
  std::vector<Tie> ties;
  /// The share of those cells in the contrast of all.
  double contrastShare = 0;
  /// The variance of the images' difference over that of one: 0 if they are equal, and near 2 if unrelated.
  double residual = 0;
  /// How much smoother than noise that difference is. About 1 if it is only noise.
  double smoothness = 0;
  /// Of the cells with detail, the share that show other things in each image. A logo can outweigh those in
  /// contrast, but not in number.
  double contraryShare = 0;

  bool differsByNoise() const { return smoothness < 1.2; }
  bool differsInContent() const { return smoothness > 1.5; }
};

/// `start` maps the one host image onto the other, to within about `reach` pixels. It is corrected by a map
/// of at most `model`. Each cell has its own gain and slope of brightness.
OverlapFit fitOverlap(const Image& from, const Image& to, const Matrix3& start, double reach,
                      MotionModel model);

/// About what that takes.
constexpr uint64_t kOverlapFitBytes = uint64_t(24) << 20;

}  // namespace warpix::stitching
