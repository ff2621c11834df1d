// The block headers and Huffman codes of deflate (RFC 1951). Only what zlib and libdeflate both accept is
// sound.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

constexpr uint32_t kDeflateHistory = 32768;
constexpr uint32_t kDeflateCodeBits = 15;
constexpr uint32_t kDeflateEndSymbol = 256;
constexpr uint32_t kDeflateLiteralSymbols = 286;
constexpr uint32_t kDeflateDistanceSymbols = 30;

enum class DeflateBlockType : uint8_t { Stored, Fixed, Dynamic, Reserved };

/// The 32 bits from `bit` on, with the first lowest.
WARPIX_HD uint32_t deflateBitsAt(const uint32_t* words, uint32_t bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
#else
  return uint32_t((uint64_t(words[bit / 32 + 1]) << 32 | words[bit / 32]) >> bit % 32);
#endif
}

WARPIX_HD uint32_t lowestBitsOf(uint32_t bits, uint32_t count) { return bits & ((1U << count) - 1); }

/// The next 15 bits, with the first highest, as Huffman codes are written.
WARPIX_HD uint32_t deflateCodeOf(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __brev(bits) >> 17;
#else
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return ((bits & 0xFF) << 8 | bits >> 8) >> 1;
#endif
}

/// The 3-bit lengths of the code in which a dynamic block at `header` gives its code lengths.
WARPIX_HD uint64_t precodeLengthsAt(const uint32_t* words, uint32_t header) {
  const uint32_t first = deflateBitsAt(words, header + 13);
  const uint64_t lengths = uint64_t(deflateBitsAt(words, header + 45)) << 28 | first >> 4;
  return lengths & ((uint64_t(1) << 3 * ((first & 15) + 4)) - 1);
}

/// The share of all bit strings that such codes take, in 128ths. A complete code takes all.
constexpr uint32_t kCompletePrecode = 128;
WARPIX_HD uint32_t precodeShareOf(uint64_t lengths) {
  uint32_t share = 0;
  for (; lengths != 0; lengths >>= 3) share += (kCompletePrecode >> (lengths & 7)) % kCompletePrecode;
  return share;
}

class DeflatePrecode {
 public:
  /// The code is complete.
  WARPIX_HD explicit DeflatePrecode(uint64_t lengths) {
    // Where each symbol's length lies: 3, 17, 15, 13, 11, 9, 7, 5, 4, 6, 8, 10, 12, 14, 16, 18, 0, 1, 2.
    const auto lengthOf = [&](uint32_t symbol) {
      const uint32_t place = symbol == 0   ? 3
                             : symbol < 8  ? 19 - 2 * symbol
                             : symbol < 16 ? 2 * symbol - 12
                                           : symbol - 16;
      return uint32_t(lengths >> 3 * place) & 7;
    };
    WARPIX_UNROLL
    for (uint32_t symbol = 0; symbol < kSymbols; ++symbol) counts_ += uint64_t(1) << 8 * lengthOf(symbol);
    counts_ &= ~uint64_t(255);
    uint64_t firsts = counts_ * 0x0101010101010100;
    WARPIX_UNROLL
    for (uint32_t symbol = 0; symbol < kSymbols; ++symbol) {
      const uint32_t length = lengthOf(symbol);
      if (length == 0) continue;
      const uint32_t rank = firsts >> 8 * length & 255;
      lowBits_[0] |= rank < 16 ? uint64_t(symbol % 16) << 4 * rank : 0;
      lowBits_[1] |= rank < 16 ? 0 : uint64_t(symbol % 16) << 4 * (rank - 16);
      highBits_ |= symbol / 16 << rank;
      firsts += uint64_t(1) << 8 * length;
    }
  }

  /// Takes a symbol's code off `bits`, and adds its length to `bit`.
  WARPIX_HD uint32_t take(uint32_t& bits, uint32_t& bit) const {
    uint32_t rank = 0;
    uint32_t code = 0;
    for (uint64_t counts = counts_ >> 8;; counts >>= 8) {
      code = 2 * code + (bits & 1);
      bits >>= 1;
      ++bit;
      if (code < (counts & 255)) break;
      code -= counts & 255;
      rank += counts & 255;
    }
    rank += code;
    return (highBits_ >> rank & 1) * 16 +
           uint32_t((rank < 16 ? lowBits_[0] : lowBits_[1]) >> rank % 16 * 4 & 15);
  }

 private:
  static constexpr uint32_t kSymbols = 19;

  /// A byte for each length.
  uint64_t counts_ = 0;
  /// Of the symbols in the order of their codes, packed so as to stay in registers.
  uint64_t lowBits_[2] = {};
  uint32_t highBits_ = 0;
};

/// Calls `take(isDistance, symbol, length)` for each code of the dynamic block at `header`. Gives the bit
/// after the header, or 0 if that is not sound. It reads less than 128 bits past `endBit`.
template <class Take>
WARPIX_HD uint32_t readDynamicHeader(const uint32_t* words, uint32_t header, uint32_t endBit, Take take) {
  constexpr uint32_t kComplete = 1U << kDeflateCodeBits;
  const uint32_t fields = deflateBitsAt(words, header + 3);
  const uint32_t literals = 257 + (fields & 31);
  const uint32_t symbols = literals + 1 + (fields >> 5 & 31);
  const uint64_t precodeLengths = precodeLengthsAt(words, header);
  if (literals > kDeflateLiteralSymbols || symbols - literals > kDeflateDistanceSymbols ||
      precodeShareOf(precodeLengths) != kCompletePrecode)
    return 0;
  const DeflatePrecode precode(precodeLengths);
  uint32_t bit = header + 17 + 3 * ((fields >> 10 & 15) + 4);
  uint32_t literalShare = 0;
  uint32_t distanceShare = 0;
  uint32_t distanceCodes = 0;
  uint32_t length = 0;
  uint32_t repeats = 0;
  for (uint32_t i = 0; i < symbols; ++i, --repeats) {
    if (repeats == 0) {
      if (bit > endBit) return 0;
      uint32_t bits = deflateBitsAt(words, bit);
      const uint32_t symbol = precode.take(bits, bit);
      const uint32_t extraBits = symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14;
      repeats = (symbol < 16 ? 1 : symbol == 18 ? 11 : 3) + lowestBitsOf(bits, extraBits);
      bit += extraBits;
      if (symbol != 16) length = symbol < 16 ? symbol : 0;
      if (i + repeats > symbols || (symbol == 16 && i == 0)) return 0;
    }
    if (length == 0 && i == kDeflateEndSymbol) return 0;
    if (length == 0) continue;
    const bool isDistance = i >= literals;
    literalShare += isDistance ? 0 : kComplete >> length;
    distanceShare += isDistance ? kComplete >> length : 0;
    distanceCodes += isDistance ? 1 : 0;
    if (literalShare > kComplete || distanceShare > kComplete) return 0;
    take(isDistance, isDistance ? i - literals : i, length);
  }
  // There may also be no distance code, or a single one of one bit.
  const bool soundDistances = distanceShare == minOf(distanceCodes, 2U) * kComplete / 2;
  return literalShare == kComplete && soundDistances ? bit : 0;
}

/// A canonical Huffman code. An entry is 16 times a symbol plus the length of its code.
template <uint32_t kSymbolCount, uint32_t kLookupBits>
struct DeflateBook {
  static constexpr uint32_t kSymbols = kSymbolCount;
  static constexpr uint32_t kLookupSize = 1U << kLookupBits;
  /// For bits that are no code: a symbol that is not allowed.
  static constexpr uint32_t kNoCode = 16 * kSymbols + 1;

  /// 0 where the code is longer.
  uint16_t lookup[kLookupSize];
  uint16_t sorted[kSymbols];
  /// For each length: where its codes end, as deflateCodeOf() counts, and where its symbols end in `sorted`.
  uint16_t endCodes[kDeflateCodeBits + 1];
  uint16_t endRanks[kDeflateCodeBits + 1];
  uint8_t lengths[kSymbols];

  /// From `lengths`, which take no more than all bit strings.
  WARPIX_HD void sort() {
    for (uint16_t& count : endRanks) count = 0;
    for (const uint8_t length : lengths) ++endRanks[length];
    uint32_t code = 0;
    uint32_t rank = 0;
    for (uint32_t length = 1; length <= kDeflateCodeBits; ++length) {
      const uint32_t count = endRanks[length];
      endRanks[length] = uint16_t(rank);
      rank += count;
      code += count << (kDeflateCodeBits - length);
      endCodes[length] = uint16_t(code);
    }
    for (uint32_t symbol = 0; symbol < kSymbols; ++symbol) {
      if (lengths[symbol] != 0) sorted[endRanks[lengths[symbol]]++] = uint16_t(symbol);
    }
  }

  /// After sort().
  WARPIX_HD void fillLookup(uint32_t index) { lookup[index] = uint16_t(search(index, 1, kLookupBits, 0)); }

  WARPIX_HD uint32_t entryOf(uint32_t bits) const {
    const uint32_t entry = lookup[bits % kLookupSize];
    return entry != 0 ? entry : search(bits, kLookupBits + 1, kDeflateCodeBits, kNoCode);
  }

 private:
  WARPIX_HD uint32_t search(uint32_t bits, uint32_t length, uint32_t longest, uint32_t otherwise) const {
    const uint32_t code = deflateCodeOf(bits);
    while (length <= longest && code >= endCodes[length]) ++length;
    if (length > longest) return otherwise;
    const uint32_t later = (endCodes[length] - 1 - code) >> (kDeflateCodeBits - length);
    return 16 * sorted[endRanks[length] - 1 - later] + length;
  }
};

struct DeflateToken {
  enum Kind : uint8_t { Literal, Copy, EndOfBlock, Invalid };

  Kind kind;
  /// The byte, or the distance.
  uint32_t value;
  uint32_t bytes;
};

/// The fixed codes have two symbols each that are not allowed.
struct DeflateBooks {
  DeflateBook<kDeflateLiteralSymbols + 2, 11> literals;
  DeflateBook<kDeflateDistanceSymbols + 2, 8> distances;

  /// Moves `bit` on by 1 to 48.
  WARPIX_HD DeflateToken take(const uint32_t* words, uint32_t& bit) const {
    uint32_t bits = deflateBitsAt(words, bit);
    uint32_t entry = literals.entryOf(bits);
    uint32_t symbol = entry / 16;
    bit += entry % 16;
    if (symbol < kDeflateEndSymbol) return {DeflateToken::Literal, symbol, 1};
    if (symbol == kDeflateEndSymbol) return {DeflateToken::EndOfBlock};
    if (symbol >= kDeflateLiteralSymbols) return {DeflateToken::Invalid};
    symbol -= 257;
    uint32_t extraBits = symbol < 8 || symbol == 28 ? 0 : symbol / 4 - 1;
    const uint32_t least = symbol == 28 ? 255 : symbol < 8 ? symbol : (4 + symbol % 4) << extraBits;
    const uint32_t bytes = 3 + least + lowestBitsOf(bits >> entry % 16, extraBits);
    bit += extraBits;

    bits = deflateBitsAt(words, bit);
    entry = distances.entryOf(bits);
    symbol = entry / 16;
    if (symbol >= kDeflateDistanceSymbols) return {DeflateToken::Invalid};
    extraBits = symbol < 4 ? 0 : symbol / 2 - 1;
    bit += entry % 16 + extraBits;
    const uint32_t nearest = 1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extraBits);
    return {DeflateToken::Copy, nearest + lowestBitsOf(bits >> entry % 16, extraBits), bytes};
  }
};

}  // namespace warpix
