// The parts of a deflate block with codes of its own (RFC 1951).
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "kernels/png/encode.hpp"

namespace warpix {

/// The two bytes that start a zlib stream (RFC 1950): deflate, at its fastest.
constexpr DeflateCode kFastZlibHead = {0x0178, 16};
constexpr int kDeflateEndOfBlock = 256;

class DeflateBits {
 public:
  void add(DeflateCode code) {
    pending_ |= uint64_t(code.bits) << count_;
    count_ += code.length;
    if (count_ >= 32) store(4);
  }
  /// Adds zeros up to the end of a byte.
  void fillByte() {
    count_ = roundUpTo(count_, 8U);
    store(count_ / 8);
  }
  uint64_t size() const { return 8 * bytes_.size() + count_; }
  /// After fillByte().
  std::span<const uint8_t> bytes() const { return bytes_; }

 private:
  void store(uint32_t bytes) {
    for (; bytes > 0; --bytes, count_ -= 8, pending_ >>= 8) bytes_.push_back(uint8_t(pending_));
  }

  std::vector<uint8_t> bytes_;
  uint64_t pending_ = 0;
  uint32_t count_ = 0;
};

/// A symbol of a Huffman code, and the plain bits that follow it.
struct DeflateSymbol {
  int symbol;
  DeflateCode extra;

  /// From 3 to 258.
  static DeflateSymbol ofLength(uint32_t length) {
    if (length == 258) return {285, {}};
    return ofExcess(length - 3, 2, kDeflateEndOfBlock + 1);
  }
  /// From 1 to 32,768.
  static DeflateSymbol ofDistance(uint32_t distance) { return ofExcess(distance - 1, 1, 0); }

  DeflateCode codedBy(std::span<const DeflateCode> codes) const {
    const DeflateCode code = codes[symbol];
    return {code.bits | extra.bits << code.length, code.length + extra.length};
  }

 private:
  /// Each doubling has 2^`keptBits` symbols.
  static DeflateSymbol ofExcess(uint32_t excess, uint32_t keptBits, int first) {
    const uint32_t extraBits = std::bit_width(excess >> (keptBits + 1));
    return {first + int((extraBits << keptBits) + (excess >> extraBits)),
            {excess & ((1U << extraBits) - 1), extraBits}};
  }
};

/// The codes of up to `maxLength` bits that take the fewest for these counts, of which two must not be zero.
std::vector<DeflateCode> deflateCodes(std::span<const uint64_t> counts, int maxLength);

/// `literals` also has the end of the block, and the lengths.
void addDeflateBlockHead(DeflateBits& to, bool last, std::span<const DeflateCode> literals,
                         std::span<const DeflateCode> distances);

}  // namespace warpix
