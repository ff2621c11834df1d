// The kernels count and write the tokens. This is the rest of a zlib stream of one block (RFC 1950 and 1951).
#include "formats/image/png/encoder.hpp"

#include <array>
#include <bit>

#include "formats/image/huffman.hpp"
#include "kernels/png/encode.hpp"

namespace warpix {
namespace {

constexpr int kDeflateEndOfBlock = 256;
/// Up to the last that a run needs.
constexpr int kDeflateSymbols = 285;

class DeflateBits {
 public:
  /// Starts with this many zeros.
  explicit DeflateBits(uint64_t size = 0) : bytes_(divideRoundingUp<uint64_t>(size, 8)), size_(size) {}

  void add(DeflateCode code) {
    for (uint32_t i = 0; i < code.length; ++i, ++size_) {
      if (size_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= (code.bits >> i & 1) << size_ % 8;
    }
  }
  void fillByte() { size_ = 8 * bytes_.size(); }
  uint64_t size() const { return size_; }
  void mergeInto(uint8_t* to) const {
    for (const uint8_t byte : bytes_) *to++ |= byte;
  }

 private:
  std::vector<uint8_t> bytes_;
  uint64_t size_;
};

std::vector<DeflateCode> deflateCodes(std::span<const uint8_t> lengths) {
  const std::vector<uint32_t> canonical = canonicalCodes(lengths);
  std::vector<DeflateCode> codes(lengths.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    codes[i].length = lengths[i];
    for (int bit = 0; bit < lengths[i]; ++bit) codes[i].bits = codes[i].bits << 1 | (canonical[i] >> bit & 1);
  }
  return codes;
}

/// A symbol of a Huffman code, and the plain bits that follow it.
struct DeflateSymbol {
  int symbol;
  DeflateCode extra;

  DeflateCode codedBy(const std::vector<DeflateCode>& codes) const {
    const DeflateCode code = codes[symbol];
    return {code.bits | extra.bits << code.length, code.length + extra.length};
  }
};

DeflateSymbol symbolOfPngToken(int token) {
  if (token < kPngLiterals) return {token, {}};
  constexpr uint32_t kShortestMatch = 3;
  const uint32_t excess = (token - kPngLiterals + 1) * kPngCellBytes - 1 - kShortestMatch;
  // From 4 on, each doubling has four symbols.
  const uint32_t extraBits = std::bit_width(excess) - 3;
  const int symbol = kDeflateEndOfBlock + 1 + int(4 * extraBits + (excess >> extraBits));
  // The last bit is the code of distance 1, which is a zero.
  return {symbol, {excess & ((1U << extraBits) - 1), extraBits + 1}};
}

/// Code lengths in the alphabet that has 17 for 3 to 10 zeros, and 18 for 11 to 138.
std::vector<DeflateSymbol> shortenZeroLengths(const std::vector<uint8_t>& lengths) {
  std::vector<DeflateSymbol> symbols;
  for (size_t at = 0; at < lengths.size();) {
    uint32_t zeros = 0;
    while (zeros < 138 && at + zeros < lengths.size() && lengths[at + zeros] == 0) ++zeros;
    symbols.push_back(zeros >= 11  ? DeflateSymbol{18, {zeros - 11, 7}}
                      : zeros >= 3 ? DeflateSymbol{17, {zeros - 3, 3}}
                                   : DeflateSymbol{lengths[at], {}});
    at += zeros >= 3 ? zeros : 1;
  }
  return symbols;
}

DeflateBits zlibHead(std::vector<uint8_t> lengths) {
  constexpr std::array kLengthOrder = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  // Only one distance is used, but two make the complete code that some decoders insist on.
  constexpr uint32_t kDistances = 2;
  lengths.insert(lengths.end(), kDistances, 1);
  const std::vector<DeflateSymbol> symbols = shortenZeroLengths(lengths);
  std::array<uint64_t, kLengthOrder.size()> counts{};
  for (const DeflateSymbol& symbol : symbols) ++counts.at(symbol.symbol);
  const std::vector<DeflateCode> codes = deflateCodes(huffmanLengths(counts, 7));

  DeflateBits head;
  head.add({0x0178, 16});  // Deflate, at its fastest.
  head.add({0b101, 3});    // The last block, with codes of its own.
  head.add({kDeflateSymbols - 257, 5});
  head.add({kDistances - 1, 5});
  head.add({kLengthOrder.size() - 4, 4});
  for (const int length : kLengthOrder) head.add({codes[length].length, 3});
  for (const DeflateSymbol& symbol : symbols) head.add(symbol.codedBy(codes));
  return head;
}

uint32_t adlerChecksum(const ImageShape& shape, AdlerSums sums) {
  const auto reduced = [](uint64_t value) { return value % kAdlerModulus; };
  const uint64_t rows = shape.height;
  const uint64_t rowBytes = shape.rowBytes() + 1;
  sums.plain += kPngPaethFilter * rows;
  sums.weighted += kPngPaethFilter * reduced(rowBytes) * reduced(rows * (rows - 1) / 2);
  // The first sum starts at 1, and the second adds up its value after each byte.
  const uint64_t first = reduced(1 + sums.plain);
  const uint64_t second = reduced(reduced(rows * rowBytes) * first + kAdlerModulus - reduced(sums.weighted));
  return uint32_t(second << 16 | first);
}

}  // namespace

Compressed compressPngRows(Stream& stream, const ImageView& image) {
  const Buffer scratch =
      stream.array<uint8_t>(sizeof(PngTally) + pngNoteWords(image.shape) * sizeof(uint64_t));
  auto* notes = reinterpret_cast<uint64_t*>(scratch.data() + sizeof(PngTally));
  stream.zero(scratch.data(), scratch.size());
  stream.run(PngTallyKernel{image, scratch.data<PngTally>(), notes});
  PngTally tally{};
  stream.download(&tally, scratch.data(), sizeof tally);

  std::array<uint64_t, kDeflateSymbols> counts{};
  counts[kDeflateEndOfBlock] = 1;
  for (int token = 0; token < kPngTokens; ++token)
    counts.at(symbolOfPngToken(token).symbol) += tally.counts[token];
  const std::vector<uint8_t> lengths = huffmanLengths(counts, kMaxPngCodeBits);
  const std::vector<DeflateCode> codes = deflateCodes(lengths);
  const DeflateBits head = zlibHead(lengths);

  PngCodeKernel kernel{.source = image, .notes = notes, .firstBit = head.size()};
  uint64_t endBit = head.size();
  for (int token = 0; token < kPngTokens; ++token) {
    kernel.codes[token] = symbolOfPngToken(token).codedBy(codes);
    endBit += tally.counts[token] * kernel.codes[token].length;
  }
  DeflateBits tail(endBit % 8);
  tail.add(codes[kDeflateEndOfBlock]);
  tail.fillByte();
  tail.add({__builtin_bswap32(adlerChecksum(image.shape, tally.sums)), 32});

  const size_t size = endBit / 8 + tail.size() / 8;
  Buffer target = stream.array<uint32_t>(divideRoundingUp(size, sizeof(uint32_t)));
  kernel.target = target.data();
  kernel.targetBytes = target.size();
  stream.run(kernel);
  Compressed result(stream, std::move(target), size);
  head.mergeInto(result.bytes().data());
  tail.mergeInto(result.bytes().data() + endBit / 8);
  return result;
}

uint64_t pngRowsScratchBytes(const ImageShape& shape) {
  return sizeof(PngTally) + pngNoteWords(shape) * sizeof(uint64_t) + (shape.rowBytes() + 1) * shape.height;
}

}  // namespace warpix
