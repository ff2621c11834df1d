// Decodes batches of PNGs on a device, to the pixels that the host's decoder gives.
#pragma once

#include "formats/image/png/chunks.hpp"

namespace warpix {

/// A file whose header the host's decoder has accepted.
struct DevicePng {
  std::span<const StoredPngChunk> chunks;
  /// Upright.
  ImageShape shape;
  int orientation;
  /// Stays empty if the file is left to the host.
  std::optional<Image>& image;
};

/// Nothing for a file that only the host decodes, or that it decodes sooner. `shape` is as stored.
std::optional<DeviceDecoding> pngDeviceDecoding(std::span<const StoredPngChunk> chunks,
                                                const ImageShape& shape, bool mayTurn);

/// Takes every file that it can, whether or not that pays.
void decodePngsOnDevice(Stream& stream, std::span<const DevicePng> files);

}  // namespace warpix
