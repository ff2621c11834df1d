// Conversions and linear filters as operations.
#pragma once

#include <algorithm>

#include "vision/filters/colour.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// Grey, RGB or RGBA. WithAlpha keeps grey or RGB, and adds alpha where there is none.
enum class Channels { Grey, Rgb, Rgba, WithAlpha };

struct Conversion {
  std::optional<SampleType> depth;
  /// If not empty, alpha is flattened over it.
  Colour background;
  /// Alpha that this drops must be opaque, unless there is a background.
  std::optional<Channels> channels;

  /// The background with its units settled. Numbers are in those of `depth` if they are within its range, and
  /// otherwise in those of a page of `type`.
  Colour backgroundFor(SampleType type) const;
};

class Convert final : public Operation {
 public:
  explicit Convert(Conversion conversion) : conversion_(std::move(conversion)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

  /// The image itself if there is nothing to convert.
  Image converted(Stream& stream, Image image) const;

 private:
  Conversion conversion_;
};

class Convolve final : public Operation {
 public:
  /// If the conversion that follows is to a greater depth, sums are rounded and saturated only to that.
  Convolve(Convolution filter, Border border, Conversion following = {})
      : filter_(std::move(filter)), border_(border), following_(std::move(following)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

 private:
  SampleType depthFor(SampleType type) const { return std::max(type, following_.depth.value_or(type)); }
  /// It takes over flattening where the depth changes, since only it knows the background's units.
  Convert flatteningFor(SampleType type) const;

  Convolution filter_;
  Border border_;
  Conversion following_;
};

}  // namespace warpix
