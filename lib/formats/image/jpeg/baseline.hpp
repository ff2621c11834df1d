// A baseline JPEG, taken apart for a decoder that reports no damage.
#pragma once

#include <array>

#include "core/buffer.hpp"
#include "io/byte_source.hpp"
#include "kernels/jpeg/scan_check.hpp"

namespace warpix {

/// A Huffman table as a file holds it.
struct StoredHuffmanTable {
  /// How many codes have 1 to 16 bits.
  ByteSpan counts;
  ByteSpan symbols;
};

struct ScanTables {
  StoredHuffmanTable dc;
  StoredHuffmanTable ac;
  /// In zigzag order.
  std::array<uint8_t, 64> quantizers;
};

/// One interleaved scan of all components.
struct ScanStructure {
  /// For luma, and for both chroma components if there are any.
  std::vector<ScanTables> tables;
  int lumaBlocksPerUnit = 1;
  size_t units = 0;
  /// Units between restart markers, or 0.
  size_t restartInterval = 0;
};

/// A scan's side of a ScanCheckKernel.
class ScanCheck {
 public:
  /// Gives the bytes of the scan that starts `data`, with the end-of-image marker. Nothing if a table is
  /// invalid, or a marker is missing or out of order.
  std::optional<size_t> prepare(ByteSpan data, const ScanStructure& structure);

  /// All that the kernel reads, for one transfer.
  ByteSpan input() const { return {input_.data(), piecesOffset_ + pieces_.size() * sizeof(ScanPiece)}; }
  /// `input` is a copy of input() on the device. The kernel still needs its `walks`.
  ScanCheckKernel kernelOn(const uint8_t* input) const;

  /// Whether every code is valid, every coefficient is of a size that pixels can give, and the blocks end
  /// exactly at each marker.
  bool isFlawless(std::span<const ScanWalk> walks) const;

 private:
  /// The rules, the words and the pieces.
  Buffer input_;
  size_t piecesOffset_ = 0;
  std::vector<ScanPiece> pieces_;
  size_t blocks_ = 0;
  size_t blocksPerInterval_ = 0;
};

struct BaselineJpeg {
  /// The scan behind a new header of the tables that libjpeg understood, so that no other parser meets the
  /// file's own.
  Buffer file;
  ScanCheck check;
};

}  // namespace warpix
