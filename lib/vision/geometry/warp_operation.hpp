// Warping as an operation. It takes the nearest sample of labels, whatever its options say.
#pragma once

#include "vision/geometry/polygon.hpp"
#include "vision/geometry/random_affine.hpp"
#include "vision/geometry/warp.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// A canvas that loses nothing, has the input's size, or shows no border.
enum class CanvasRule { Fit, Same, Inner };

struct WarpOptions {
  Sampling sampling;
  /// If not empty, it gives each page the sampling's fill, by channelValues(). Without either, a page is
  /// filled with its no-data value.
  Colour fill;
  /// The map from input to output. Without one, `parts` gives a map about the centre.
  std::optional<Matrix3> matrix;
  RandomAffine parts;
  bool invert = false;
  CanvasRule canvas = CanvasRule::Same;
  /// In place of the input's size, under CanvasRule::Same.
  std::optional<Size> size;
  /// If not 0, this many results, each with draws of its own.
  int copies = 0;
  uint64_t maxPixels = UINT64_MAX;
  /// The matrix comes from corners in the image, so a result that is mostly border gets a warning.
  bool isQuad = false;
};

class Warp : public Operation {
 public:
  explicit Warp(WarpOptions options) : options_(std::move(options)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;
  bool makesCopies() const override { return options_.copies != 0; }
  std::vector<Copy> copiesOf(const Page& /*page*/) const override { return numberedCopies(options_.copies); }

  /// The plan for a canvas that the caller chose. A constant border also covers all outside `visible`.
  Plan planOnto(const Page& page, const Canvas& canvas, std::optional<Polygon> visible = {}) const;

  /// For a map whose origin is the centre on both sides. It is inverted here, if the options say so.
  Plan planAboutCentre(const Page& page, const Matrix3& matrix) const;

  /// How many pixels further than linear ones the interpolation's taps reach under this map.
  int marginFor(const Matrix3& matrix) const;

 protected:
  /// With one, each plan has a camera.
  virtual const Lens* lens() const { return nullptr; }
  const WarpOptions& options() const { return options_; }
  Canvas canvasFor(const Matrix3& matrix, Size input) const;

 private:
  Matrix3 directed(const Matrix3& matrix) const;

  WarpOptions options_;
};

}  // namespace warpix
