// The chunks of a PNG file, as both of its decoders see them.
#pragma once

#include "formats/image/png/png.hpp"

namespace warpix {

struct StoredPngChunk {
  std::string_view type;
  ByteSpan content;
  uint32_t checksum;

  bool isCritical() const { return (type[0] & 0x20) == 0; }
  bool hasRightChecksum() const;
  /// Whether it is critical or tRNS, even if damage to its name hides that it is tRNS.
  bool bearsOnPixels() const;
};

/// Up to the end chunk, without reading their contents. All or part of that chunk may be cut off.
std::vector<StoredPngChunk> listPngChunks(ByteSpan file);

/// One header, one run of pixel data, an end, and chunks that are named by letters.
bool hasRegularPngChunks(std::span<const StoredPngChunk> chunks);

/// From PLTE, or from the tRNS that follows it.
void addToPngPalette(const StoredPngChunk& chunk, Bytes& palette);

}  // namespace warpix
