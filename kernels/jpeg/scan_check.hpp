// The kernel that follows every code of a baseline JPEG scan, to find the damage that hardware would hide.
// The scan is cut into pieces. A walk that starts at a wrong place soon falls into step with the true one, so
// all pieces can be walked at once, and again until each starts where the one before it ended.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

/// The transform of 8-bit pixels stays within 1024, and quantising adds less than 256. Far beyond that,
/// decoders overflow, each in its own way.
constexpr int kMostScanCoefficient = 1280;
constexpr int kScanLookupBits = 10;
/// The pieces that a GPU walks at once.
constexpr int kScanPiecesAtOnce = 1024;

struct ScanCodes {
  /// By the next bits: 256 times the code's length, plus its symbol. 0 for a longer code.
  uint16_t shortCodes[1 << kScanLookupBits];
  /// By length: the first code that is too high, and what takes a code to its index in `symbols`.
  int ends[17];
  int offsets[17];
  uint8_t symbols[256];
};

/// Each pair is for luma and for chroma.
struct ScanRules {
  ScanCodes dc[2];
  ScanCodes ac[2];
  /// In zigzag order.
  uint8_t quantizers[2][64];
  int lumaBlocks;
  int blocksPerUnit;
};

/// Whole bytes of one restart interval, counted in bits from the start of the scan.
struct ScanPiece {
  uint32_t begin;
  uint32_t end;
  bool startsInterval;
  bool endsInterval;
};

/// Where a code starts, and what it is for.
struct ScanPlace {
  uint32_t bit = 0;
  uint16_t block = 0;
  uint16_t coefficient = 0;

  WARPIX_HD bool operator==(const ScanPlace& other) const {
    return bit == other.bit && block == other.block && coefficient == other.coefficient;
  }
};

/// The sum of a component's DC differences, and its extremes on the way.
struct DcTravel {
  int sum = 0;
  int low = 0;
  int high = 0;
};

/// What the codes that start in a piece hold.
struct ScanWalk {
  ScanPlace from;
  ScanPlace to;
  uint32_t blocks = 0;
  bool flawed = false;
  DcTravel dc[3];
};

/// A GPU gives up on a scan that keeps out of step for long, and then its walks do not join.
struct ScanCheckKernel {
  static constexpr const char* kName = "jpeg check";

  const ScanRules* rules;
  const ScanPiece* pieces;
  int pieceCount;
  /// The scan without markers and stuffed bytes.
  const uint32_t* words;
  /// One for each piece.
  ScanWalk* walks;
};

void launch(const ScanCheckKernel& kernel, ThreadPool& threads);
void launch(const ScanCheckKernel& kernel, CudaStream stream);

/// As in `shortCodes`, or 0 if no code starts these 32 bits.
WARPIX_HD int scanCodeAt(const ScanCodes& codes, uint32_t bits) {
  const int found = codes.shortCodes[bits >> (32 - kScanLookupBits)];
  if (found != 0) return found;
  for (int length = kScanLookupBits + 1; length <= 16; ++length) {
    const auto code = int(bits >> (32 - length));
    if (code < codes.ends[length]) return length << 8 | codes.symbols[code + codes.offsets[length]];
  }
  return 0;
}

/// Takes the code and the value that start `bits`. After a flaw it goes on, since the place may be a guess.
WARPIX_HD void passScanCode(const ScanRules& rules, uint32_t bits, ScanPlace& at, ScanWalk& walk) {
  constexpr int kSixteenZeros = 0xF0;
  const int component = maxOf(0, at.block - rules.lumaBlocks + 1);
  const int table = minOf(component, 1);
  const int code = scanCodeAt(at.coefficient == 0 ? rules.dc[table] : rules.ac[table], bits);
  const int length = maxOf(code >> 8, 1);
  const int symbol = code & 255;
  const int size = symbol & 15;
  const bool negative = bits << length >> 31 == 0;
  const auto magnitude = int((negative ? ~bits : bits) << length >> 1 >> (31 - size));
  at.bit += length + size;

  int next = at.coefficient + (symbol >> 4) + 1;
  bool sound = code != 0;
  if (at.coefficient == 0) {
    DcTravel& dc = walk.dc[component];
    dc.sum += negative ? -magnitude : magnitude;
    dc.low = minOf(dc.low, dc.sum);
    dc.high = maxOf(dc.high, dc.sum);
  } else if (symbol == 0) {
    next = 64;
  } else if (size == 0) {
    sound = symbol == kSixteenZeros && next < 64;
  } else {
    sound = size <= 10 && next <= 64 && magnitude * rules.quantizers[table][next - 1] <= kMostScanCoefficient;
  }
  if (!sound) walk.flawed = true;
  at.coefficient = uint16_t(next < 64 ? next : 0);
  if (next < 64) return;
  ++walk.blocks;
  at.block = uint16_t(at.block + 1 == rules.blocksPerUnit ? 0 : at.block + 1);
}

WARPIX_HD ScanWalk walkScanPiece(const ScanRules& rules, const uint32_t* words, ScanPiece piece,
                                 ScanPlace at) {
  const auto wordAt = [&](uint32_t index) -> uint64_t {
    const uint32_t word = words[index];
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
  };
  ScanWalk walk{at};
  uint32_t index = at.bit / 32;
  uint64_t window = wordAt(index) << 32 | wordAt(index + 1);
  while (at.bit < piece.end) {
    // A code and its value are under 32 bits.
    if (at.bit / 32 != index) window = window << 32 | wordAt(++index + 1);
    const auto bits = uint32_t(window << at.bit % 32 >> 32);
    // Ones fill an interval's last byte, and no code is all ones.
    const uint32_t left = piece.end - at.bit;
    if (left < 8 && piece.endsInterval && ~bits >> (32 - left) == 0) {
      at.bit = piece.end;
    } else {
      passScanCode(rules, bits, at, walk);
    }
  }
  walk.to = at;
  return walk;
}

}  // namespace warpix
