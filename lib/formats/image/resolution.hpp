// The forms in which files hold a resolution.
#pragma once

#include "formats/image/exif_editor.hpp"
#include "formats/image/metadata.hpp"

namespace warpix {

constexpr ExifTag kExifResolutionX{ExifTag::Image, 282};
constexpr ExifTag kExifResolutionY{ExifTag::Image, 283};
constexpr ExifTag kExifResolutionUnit{ExifTag::Image, 296};

/// Nothing unless both are positive, nor for square pixels without a unit, which is how files state none.
std::optional<Resolution> statedResolution(double x, double y, Resolution::Unit unit);

/// Whole numbers to the inch come back as they were: 11811 a metre is 300.
std::optional<Resolution> resolutionPerMetre(double x, double y);

std::optional<Resolution> resolutionInExif(ByteSpan exif);
/// An EXIF block that holds nothing else.
Bytes exifOfResolution(const Resolution& resolution);

/// In whole numbers from 1 to `most`, of pixels to `metres` of length. An aspect without a unit is scaled to
/// fit. Nothing if they are out of range.
std::optional<std::array<uint32_t, 2>> wholeResolution(const Resolution& resolution, double metres,
                                                       uint32_t most);

constexpr double metresOf(Resolution::Unit unit) { return unit == Resolution::Unit::Inch ? 0.0254 : 0.01; }

}  // namespace warpix
