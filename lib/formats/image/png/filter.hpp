// PNG's row filters, which replace each byte by its difference from a prediction.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpix {

enum class PngFilter : uint8_t { None, Sub, Up, Average, Paeth };

struct PngRow {
  size_t bytes;
  /// From 1 to 8.
  size_t pixelBytes;
  /// The unfiltered row above, and zeros for the first.
  const uint8_t* above;
};

/// Both may read up to 16 bytes past the end of any row.
void applyPngFilter(PngFilter filter, const PngRow& row, const uint8_t* from, uint8_t* to);
void undoPngFilter(PngFilter filter, const PngRow& row, const uint8_t* from, uint8_t* to);

}  // namespace warpix
