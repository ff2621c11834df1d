// What travels with the pixels, wherever the output's format has room for it.
#pragma once

#include <optional>

#include "formats/image/tiff/tags.hpp"
#include "io/byte_source.hpp"

namespace warpix {

/// Pixels to a unit of length, along each axis.
struct Resolution {
  /// Without a unit, only the pixels' aspect is known. They are numbered as in JFIF.
  enum class Unit { None, Inch, Centimetre };

  double x;
  double y;
  Unit unit;
};

/// What the samples mean, as PNG's chunks hold it. Each is empty if it is not stated.
struct ColourTags {
  /// cICP: the primaries, transfer function, matrix and range, as ITU-T H.273 numbers them.
  Bytes codePoints;
  Bytes srgb;
  Bytes gamma;
  Bytes chromaticities;

  bool operator==(const ColourTags&) const = default;
};

struct Metadata {
  /// A TIFF structure, without JPEG's "Exif" prefix.
  Bytes exif;
  Bytes icc;
  /// If not empty, the samples are 8-bit indices, and this is red, green, blue and alpha of each in turn.
  Bytes palette;
  std::optional<Resolution> resolution;
  TiffTags tiff;
  ColourTags colour;
};

/// What is still true after the change, and is not to be stripped.
Metadata updatedMetadata(const Metadata& metadata, const ImageChange& change, Warnings& warnings);

/// Lets the EXIF data and the resolution follow pixels that are turned upright by an EXIF orientation.
void turnMetadata(Metadata& metadata, const ImageShape& stored, int orientation);

}  // namespace warpix
