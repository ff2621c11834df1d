// The metadata that only TIFF has room for: GeoTIFF's place on the map, and the axes of OME and ImageJ
// stacks.
#pragma once

#include "formats/image/image_change.hpp"

namespace warpix {

/// How a page's samples were declared, which its shape does not say in full.
struct TiffLayout {
  uint16_t photometric = 0;
  uint16_t bits = 0;
  /// 0 if there is no layout to keep.
  int samples = 0;
  std::vector<uint16_t> extraSamples;
};

/// The tags of OGC GeoTIFF 1.1, and GDAL's rational polynomial coefficients. Absent ones are empty.
struct GeoTags {
  std::vector<double> pixelScale;
  std::vector<double> tiePoints;
  std::vector<double> transformation;
  std::vector<double> rpc;
  std::vector<uint16_t> keys;
  std::vector<double> keyNumbers;
  std::string keyTexts;
};

/// A part of ImageJ's binary metadata, such as one channel's LUT or one slice's label.
struct ImageJEntry {
  /// Such as "luts".
  std::string type;
  /// As in a little-endian file.
  std::vector<uint8_t> value;
};

/// What the first page of a file says about all of them.
struct StackTags {
  /// OME's, ImageJ's or tifffile's. Empty on other pages.
  std::string description;
  std::vector<ImageJEntry> imageJ;
  /// It is true only of this many pages of this size. There are 0 if the file's pages differ.
  int pages = 0;
  Size size;
};

struct TiffTags {
  TiffLayout layout;
  GeoTags geo;
  /// GDAL's XML, with each band's name, scale and offset.
  std::string gdalMetadata;
  /// GDAL_NODATA as written, for labels that a shape's float cannot hold.
  std::string noData;
  StackTags stack;
};

/// What is still true after the change.
TiffTags updatedTiffTags(const TiffTags& tags, const ImageChange& change, Warnings& warnings);

}  // namespace warpix
