// A baseline JPEG encoder for images on a GPU, which gives the bytes that libjpeg-turbo gives on the CPU.
#pragma once

#include <array>

#include "formats/image/compressed.hpp"

namespace warpix {

/// A Huffman table as a DHT segment has it.
struct JpegHuffmanTable {
  /// How many codes have 1 to 16 bits.
  std::span<const uint8_t> counts;
  std::span<const uint8_t> symbols;
};

struct JpegComponentTables {
  /// The 64 quantisation steps, in row order.
  std::span<const uint16_t> steps;
  JpegHuffmanTable dc;
  JpegHuffmanTable ac;
};

/// What the file's header declares.
struct JpegScanOptions {
  /// For luma and for chroma.
  std::array<JpegComponentTables, 2> tables;
  /// 4:2:0 rather than 4:4:4.
  bool subsampleChroma;
};

/// The scan's bytes up to the next marker, for an 8-bit grey or RGB image on the stream's device.
/// Scratch memory is over 4 bytes a sample and positions have 32 bits, so give large images in bands.
Compressed compressJpegScan(Stream& stream, const ImageView& image, const JpegScanOptions& options);

}  // namespace warpix
