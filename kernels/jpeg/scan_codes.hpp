// Reading the Huffman codes of a baseline JPEG scan.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

/// Of a DC difference, with 8-bit samples.
constexpr int kMostDcBits = 11;
/// ScanBits may load this many words after the last one that holds a code's first bit.
constexpr uint32_t kScanOverrunWords = 4;

/// A canonical Huffman code, by length.
struct CodeBook {
  /// The codes of up to this length, filled to 16 bits with anything, are below this.
  uint16_t ends[17];
  uint8_t firstSymbols[17];
  bool isDc;
  uint8_t symbols[256];
};

/// What a code and the value after it do. 0 stands for none.
struct ScanCode {
  uint32_t packed;

  WARPIX_HD static ScanCode of(uint32_t length, uint32_t valueBits, uint32_t advance) {
    return {(length + valueBits) | valueBits << 5 | advance << 9};
  }
  /// A value beyond the end of any block.
  WARPIX_HD static ScanCode flaw() { return of(1, 1, 65); }

  /// With the value's, under 32.
  WARPIX_HD uint32_t bits() const { return packed & 31; }
  WARPIX_HD uint32_t valueBits() const { return packed >> 5 & 15; }
  /// The coefficients that it passes: a run of zeros and the value, or 64 to end the block.
  WARPIX_HD uint32_t advance() const { return packed >> 9; }

  /// `next` starts with the code.
  WARPIX_HD int valueIn(uint32_t next) const {
    const int mask = (1 << valueBits()) - 1;
    const int value = int(next >> (32 - bits())) & mask;
    return 2 * value > mask ? value : value - mask;
  }
};

/// The code that starts 16 bits, given that it has at least `shortest`. Nothing if it has over `longest`.
WARPIX_HD ScanCode searchCodeBook(const CodeBook& book, uint32_t bits, uint32_t shortest, uint32_t longest) {
  uint32_t length = shortest;
  while (length <= longest && bits >= book.ends[length]) ++length;
  if (length > longest) return longest == 16 ? ScanCode::flaw() : ScanCode{0};
  const uint32_t symbol =
      book.symbols[book.firstSymbols[length] + ((bits - book.ends[length - 1]) >> (16 - length))];
  if (book.isDc) return symbol <= kMostDcBits ? ScanCode::of(length, symbol, 1) : ScanCode::flaw();
  const uint32_t zeros = symbol >> 4;
  const uint32_t valueBits = symbol & 15;
  return ScanCode::of(length, valueBits, valueBits == 0 && zeros != 15 ? 64 : zeros + 1);
}

/// ScanCodes by their first bits. Long codes start with many ones, so a tail that goes by all 16 bits holds
/// most of them, and a warp seldom waits for one thread's search.
struct alignas(16) CodeLookup {
  static constexpr uint32_t kHeadBits = 10;
  static constexpr uint32_t kHead = 1 << kHeadBits;
  static constexpr uint32_t kSize = kHead + 512;
  /// Takes an index in the tail to its 16 bits.
  static constexpr uint32_t kTailOffset = 65536 - kSize;

  uint16_t codes[kSize];
};

WARPIX_HD uint16_t lookupEntryOf(const CodeBook& book, uint32_t index) {
  constexpr uint32_t kBits = CodeLookup::kHeadBits;
  if (index < CodeLookup::kHead)
    return uint16_t(searchCodeBook(book, index << (16 - kBits), 1, kBits).packed);
  return uint16_t(searchCodeBook(book, index + CodeLookup::kTailOffset, 1, 16).packed);
}

WARPIX_HD ScanCode codeAt(const CodeLookup& lookup, const CodeBook& book, uint32_t next) {
  const auto head = int(next >> (32 - CodeLookup::kHeadBits));
  const int tail = int(next >> 16) - int(CodeLookup::kTailOffset);
  const ScanCode code{lookup.codes[tail >= int(CodeLookup::kHead) ? tail : head]};
  return code.packed != 0 ? code : searchCodeBook(book, next >> 16, CodeLookup::kHeadBits + 1, 16);
}

/// A scan's bits in order. It loads a word ahead, so that no code waits for memory.
class ScanBits {
 public:
  WARPIX_HD ScanBits(const uint32_t* words, uint32_t position)
      : words_(words),
        position_(position),
        high_(bigEndian(words[position / 32])),
        low_(bigEndian(words[position / 32 + 1])),
        ahead_(words[position / 32 + 2]) {}

  WARPIX_HD uint32_t position() const { return position_; }
  WARPIX_HD uint32_t peek() const { return uint32_t((uint64_t(high_) << 32 | low_) << position_ % 32 >> 32); }

  /// Under 32 bits.
  WARPIX_HD void skip(uint32_t count) {
    const uint32_t before = position_;
    position_ += count;
    if (((before ^ position_) & 32) == 0) return;
    high_ = low_;
    low_ = bigEndian(ahead_);
    ahead_ = words_[position_ / 32 + 2];
  }

 private:
  WARPIX_HD static uint32_t bigEndian(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
  }

  const uint32_t* words_;
  uint32_t position_;
  uint32_t high_;
  uint32_t low_;
  uint32_t ahead_;
};

}  // namespace warpix
