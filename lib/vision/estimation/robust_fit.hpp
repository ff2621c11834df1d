// Robust estimation of a map from point pairs with outliers, which also reports when there is no model.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/point_pair.hpp"
#include "device/stream.hpp"
#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

enum class FitMethod { Ransac, Lmeds };

struct LumaLevelCache;

/// What is known of the image that one side's points were found in.
struct MatchedImage {
  std::optional<Size> size;
  /// On the stream's device.
  const Image* pixels = nullptr;
  /// For a reference of many fits: it keeps what refinement makes of those pixels.
  const LumaLevelCache* levels = nullptr;
};

struct FitOptions {
  FitMethod method = FitMethod::Ransac;
  MotionModel model = MotionModel::Homography;
  /// The largest reprojection error of an inlier, in pixels. OpenCV's findHomography has the same default.
  double threshold = 3;
  /// The search ends after this many samples, or once it has drawn one without outliers at this confidence.
  int64_t iterations = 100000;
  double confidence = 0.999;
  size_t minInliers = 0;
  uint64_t seed = 0;
  /// The pairs come from descriptor matching, and not from a user's table. Their errors are not independent,
  /// so a model needs more support, and it must be one that descriptors can match across.
  bool matchedInImages = false;
  /// For such pairs. The sizes give the overlap that a fit must determine, and the pixels expose a logo or a
  /// caption on two different pictures.
  MatchedImage input = {};
  MatchedImage reference = {};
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

struct FitProblem {
  std::span<const PointPair> pairs;
  const FitOptions* options;
};

/// What fitModel gives for each. The searches run together, and all have one method.
std::vector<Fit> fitModels(Stream& stream, std::span<const FitProblem> problems);

/// The Fit of a given matrix, whatever its support.
Fit measureFit(std::span<const PointPair> pairs, const Matrix3& matrix, double threshold);

}  // namespace warpix
