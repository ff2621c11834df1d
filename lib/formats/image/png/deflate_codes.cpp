#include "formats/image/png/deflate_codes.hpp"

#include <array>

#include "formats/image/huffman.hpp"

namespace warpix {
namespace {

uint32_t reverseSixteenBits(uint32_t bits) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return (bits & 0x00FF) << 8 | bits >> 8;
}

/// Code lengths in the alphabet that has 17 for 3 to 10 zeros, and 18 for 11 to 138.
std::vector<DeflateSymbol> shortenZeroLengths(std::span<const DeflateCode> codes) {
  std::vector<DeflateSymbol> symbols;
  symbols.reserve(codes.size());
  for (size_t at = 0; at < codes.size();) {
    uint32_t zeros = 0;
    while (zeros < 138 && at + zeros < codes.size() && codes[at + zeros].length == 0) ++zeros;
    symbols.push_back(zeros >= 11  ? DeflateSymbol{18, {zeros - 11, 7}}
                      : zeros >= 3 ? DeflateSymbol{17, {zeros - 3, 3}}
                                   : DeflateSymbol{int(codes[at].length), {}});
    at += zeros >= 3 ? zeros : 1;
  }
  return symbols;
}

}  // namespace

std::vector<DeflateCode> deflateCodes(std::span<const uint64_t> counts, int maxLength) {
  const std::vector<uint8_t> lengths = huffmanLengths(counts, maxLength);
  const std::vector<uint32_t> canonical = canonicalCodes(lengths);
  std::vector<DeflateCode> codes(lengths.size());
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = {reverseSixteenBits(canonical[i]) >> (16 - lengths[i]), lengths[i]};
  return codes;
}

void addDeflateBlockHead(DeflateBits& to, bool last, std::span<const DeflateCode> literals,
                         std::span<const DeflateCode> distances) {
  constexpr std::array kLengthOrder = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  std::vector<DeflateCode> both(literals.begin(), literals.end());
  both.insert(both.end(), distances.begin(), distances.end());
  const std::vector<DeflateSymbol> symbols = shortenZeroLengths(both);
  std::array<uint64_t, kLengthOrder.size()> counts{};
  for (const DeflateSymbol& symbol : symbols) ++counts.at(symbol.symbol);
  const std::vector<DeflateCode> codes = deflateCodes(counts, 7);

  to.add({last ? 0b101U : 0b100U, 3});
  to.add({uint32_t(literals.size()) - 257, 5});
  to.add({uint32_t(distances.size()) - 1, 5});
  to.add({kLengthOrder.size() - 4, 4});
  for (const int length : kLengthOrder) to.add({codes[length].length, 3});
  for (const DeflateSymbol& symbol : symbols) to.add(symbol.codedBy(codes));
}

}  // namespace warpix
