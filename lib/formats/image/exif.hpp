// EXIF data, which is a small TIFF structure. Damaged parts are passed over: they cannot harm the pixels.
#pragma once

#include "io/numbers.hpp"

namespace warpix {

/// What precedes the TIFF structure in JPEG, and in some other files that should not have it.
constexpr std::string_view kExifPrefix("Exif\0\0", 6);

/// What one JPEG segment holds after that prefix.
constexpr size_t kMaxJpegExifBytes = 65527;

Bytes withoutExifPrefix(ByteSpan exif);

/// The orientation from 1 to 8, or 1 if there is none. It is set to 1 in the data, and nothing else changes.
int takeOrientation(Bytes& exif);

struct ExifEntry {
  uint16_t tag;
  uint16_t type;
  uint32_t count;
  /// Little-endian.
  Bytes value;
};

using ExifDirectory = std::vector<ExifEntry>;

/// EXIF as separate directories, the form in which a TIFF file holds it. No entry points to another.
struct ExifTags {
  ExifDirectory image;
  ExifDirectory photo;
  ExifDirectory gps;
};

/// From an EXIF block or a TIFF file, of whose image directory only the tags in `imageTags` are kept.
/// Without an offset it reads the first directory.
ExifTags readExifTags(ByteSource& tiff, std::span<const uint16_t> imageTags,
                      std::optional<uint64_t> offset = {});

/// An EXIF block, which is empty if there are no tags.
Bytes formatExif(ExifTags tags);

/// A little-endian directory and its values, to be put at `offset` in a TIFF or BigTIFF file.
Bytes formatExifDirectory(ExifDirectory directory, uint64_t offset, bool bigTiff);

}  // namespace warpix
