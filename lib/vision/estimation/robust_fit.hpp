// Fitting a map to point pairs of which many are wrong, and knowing when there is none.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/point_pair.hpp"
#include "device/stream.hpp"
#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

enum class FitMethod { Ransac, Lmeds };

struct FitOptions {
  FitMethod method = FitMethod::Ransac;
  MotionModel model = MotionModel::Homography;
  /// An inlier's image lies within this many pixels of its partner.
  double threshold = 3;
  /// The search ends after this many samples, or once it is this sure to have drawn a clean one.
  int64_t iterations = 100000;
  double confidence = 0.999;
  size_t minInliers = 0;
  uint64_t seed = 0;
  /// A matcher found the pairs in images. Its errors are not independent, so a model needs more support than
  /// in a table that somebody vouches for, and must be one that descriptors can match across.
  bool matchedInImages = false;
};

struct Fit {
  /// Normalised, from `PointPair::from` to `to`. Nothing if there is no model, and then `problem` says why.
  std::optional<Matrix3> matrix;
  std::string problem;
  /// 1 for each pair within the threshold of the matrix. All 0 without one.
  std::vector<uint8_t> inlierMask;
  size_t inlierCount = 0;
  /// Over the inliers, in pixels of the `to` side.
  double rmse = 0;

  bool operator==(const Fit&) const = default;
};

/// The same result on every device. Coordinates must be finite.
Fit fitModel(Stream& stream, std::span<const PointPair> pairs, const FitOptions& options);

/// The Fit of a given matrix, whatever its support.
Fit measureFit(std::span<const PointPair> pairs, const Matrix3& matrix, double threshold);

}  // namespace warpix
