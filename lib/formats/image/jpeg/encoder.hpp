// A baseline JPEG encoder for images on a GPU, which gives the bytes that libjpeg-turbo gives on the CPU.
#pragma once

#include <array>
#include <vector>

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

/// An 8-bit grey or RGB image of under 2^31 blocks, and the second byte of the marker that follows it.
struct JpegBand {
  ImageView image;
  uint8_t marker;
};

struct CompressedJpegScans {
  Compressed all;
  /// The position after each band's marker.
  std::vector<uint64_t> ends;
};

/// The coded blocks and the marker of each band, one after another. The bands are on the stream's device.
CompressedJpegScans compressJpegScans(Stream& stream, std::span<const JpegBand> bands,
                                      const JpegScanOptions& options);

/// A band's share of the device memory that this takes, unless the bands outgrow it.
uint64_t jpegScanScratchBytes(const ImageShape& shape);

}  // namespace warpix
