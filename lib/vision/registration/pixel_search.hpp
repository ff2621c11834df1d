// Registration without features: phase correlation, refinement on all pixels, and a test against chance.
#pragma once

#include <optional>
#include <span>

#include "vision/registration/ecc.hpp"
#include "vision/registration/fixed_pattern.hpp"

namespace warpix {

class PixelSearch {
 public:
  /// The pyramids outlive it.
  PixelSearch(const PyramidPair& pair, MotionModel model)
      : plain_(pair), cleaned_(CleanedPyramids::of(pair)), model_(model) {}

  /// Finds any shift that leaves a fair overlap, with a few degrees of rotation or percent of zoom. If the
  /// scene moves behind a fixed pattern, it is the scene's.
  std::optional<DenseFit> find() const;

  /// The same from a rough map, which may turn the image freely.
  std::optional<DenseFit> refine(const Matrix3& start) const;

  /// Whether all that stands still is a pattern on the sensor, and the images show something else too.
  bool onlyAPatternStays() const;

  /// Whether both images are seen through one field stop.
  bool hasFieldStop() const { return cleaned_ && cleaned_->fieldStop; }
  /// Whether a point of either full image is clear of the field stop and its rim.
  bool isInField(Point point) const;

 private:
  std::optional<DenseFit> refineOn(const PyramidPair& pair, const Matrix3& start) const;
  /// Chooses between a fit without the pattern, and one with it.
  std::optional<DenseFit> betterOf(std::optional<DenseFit> without, std::optional<DenseFit> with) const;

  PyramidPair plain_;
  std::optional<CleanedPyramids> cleaned_;
  MotionModel model_;
};

/// Whether most of the overlap shows something, and under `map` not the same in both images.
bool agreesOnlyInPart(const PyramidPair& pair, const Matrix3& map);

/// The greatest distance between two maps at the input's points of some pairs.
double greatestDistance(const Matrix3& a, const Matrix3& b, std::span<const PointPair> pairs);

}  // namespace warpix
