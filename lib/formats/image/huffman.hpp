// Building Huffman codes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpix {

/// The code lengths, none over `maxLength`, that give the fewest bits. Unused symbols get 0. At least two
/// symbols must be used, and at most 2^maxLength.
std::vector<uint8_t> huffmanLengths(std::span<const uint64_t> counts, int maxLength);

/// The canonical code of each symbol, whose first bit is its highest. Lengths go up to 16.
std::vector<uint32_t> canonicalCodes(std::span<const uint8_t> lengths);

}  // namespace warpix
