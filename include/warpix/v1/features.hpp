// Finding features, matching them, and fitting a map to the matches.
#pragma once

#include <vector>

#include "warpix/v1/image.hpp"
#include "warpix/v1/matrix.hpp"

namespace warpix::v1 {

enum class FeatureMethod { Sift, Orb };

struct Keypoint {
  float x = 0;
  float y = 0;
  /// A diameter in pixels.
  float size = 0;
  float angle = 0;
  float score = 0;
};

struct Features {
  FeatureMethod method = FeatureMethod::Sift;
  /// Strongest first.
  std::vector<Keypoint> keypoints;
  /// For each keypoint in turn, 128 bytes of SIFT or 32 of ORB.
  std::vector<std::uint8_t> descriptors;
};

struct FeatureOptions {
  FeatureMethod method = FeatureMethod::Sift;
  /// Keeps the strongest; 0 keeps all.
  std::size_t maxCount = 4000;
};

Features findFeatures(const Device& device, const Image& image, const FeatureOptions& options = {});

/// A point of an input, and the point of a reference that is said to show the same.
struct PointPair {
  Point from;
  Point to;
};

struct Match {
  /// Of the input's and of the reference's keypoints.
  int index = 0;
  int referenceIndex = 0;
  /// L2 for SIFT, and Hamming for ORB.
  double distance = 0;
  PointPair points;
};

struct MatchOptions {
  /// The nearest must be under this share of the second nearest's distance. 1 turns the test off.
  double ratio = 0.8;
  /// Keeps a pair only if each is the other's nearest.
  bool crossCheck = true;
};

/// Each input feature's exact nearest in the reference, where that passes the tests.
std::vector<Match> match(const Device& device, const Features& input, const Features& reference,
                         const MatchOptions& options = {});

enum class Model { Homography, Affine, Similarity, Shift };

struct FitOptions {
  Model model = Model::Homography;
  /// An inlier's image lies within this many pixels of its partner.
  double threshold = 3;
  std::size_t minInliers = 0;
  std::uint64_t seed = 0;
};

struct Fit {
  /// From the input to the reference. Nothing if the points are degenerate or chance explains their support,
  /// and then `problem` says so.
  std::optional<Matrix3> matrix;
  std::string problem;
  /// 1 for each pair or match that is an inlier, and otherwise 0.
  std::vector<std::uint8_t> inlierMask;
  std::size_t inlierCount = 0;
  /// Over the inliers, in pixels of the reference.
  double rmse = 0;
};

/// RANSAC on pairs that you vouch for: four in general position make a homography.
Fit fit(const Device& device, const std::vector<PointPair>& pairs, const FitOptions& options = {});

/// RANSAC on matches. Their errors are not independent, so a model needs more support.
Fit fit(const Device& device, const std::vector<Match>& matches, const FitOptions& options = {});

/// Finds features in both images, matches and fits them, and refines the map on the pixels.
Fit locate(const Device& device, const Image& input, const Image& reference, const FitOptions& options = {},
           const FeatureOptions& features = {});

}  // namespace warpix::v1
