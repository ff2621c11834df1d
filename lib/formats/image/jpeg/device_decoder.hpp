// Decoding baseline JPEGs in batches on a stream's device. libjpeg reads the headers, and judges every file
// that is not proven sound here.
#pragma once

#include "formats/image/jpeg/jpeg.hpp"

namespace warpix {

/// These take a codec that has read the header and calculated its output's size, from a file in memory.
std::optional<DeviceDecoding> jpegDeviceDecoding(const jpeg_decompress_struct& codec);

struct DeviceJpeg {
  const jpeg_decompress_struct& codec;
  /// Whether the file says that other JPEGs follow it. If not, one that follows is libjpeg's to judge.
  bool listsPictures;
  DevicePage& page;
};

void decodeJpegsOnDevice(Stream& stream, std::span<const DeviceJpeg> files);

}  // namespace warpix
