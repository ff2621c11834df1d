#include "formats/image/huffman.hpp"

#include <algorithm>
#include <array>

namespace warpix {

// The package-merge algorithm (Larmore and Hirschberg 1990).
std::vector<uint8_t> huffmanLengths(std::span<const uint64_t> counts, int maxLength) {
  // An item is twice its weight, plus 1 if it is a package of two items of the level before.
  std::vector<std::pair<uint64_t, size_t>> symbols;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] != 0) symbols.emplace_back(2 * counts[i], i);
  }
  std::sort(symbols.begin(), symbols.end());
  std::vector<std::vector<uint64_t>> levels(maxLength);
  for (const auto& symbol : symbols) levels[0].push_back(symbol.first);
  std::vector<uint64_t> packages;
  for (int level = 1; level < maxLength; ++level) {
    const std::vector<uint64_t>& before = levels[level - 1];
    packages.resize(before.size() / 2);
    for (size_t i = 0; i < packages.size(); ++i)
      packages[i] = 2 * (before[2 * i] / 2 + before[2 * i + 1] / 2) + 1;
    levels[level].resize(symbols.size() + packages.size());
    std::merge(levels[0].begin(), levels[0].end(), packages.begin(), packages.end(), levels[level].begin());
  }

  std::vector<uint8_t> lengths(counts.size());
  size_t taken = 2 * symbols.size() - 2;
  for (int level = maxLength - 1; level >= 0; --level) {
    size_t takenPackages = 0;
    for (size_t i = 0; i < taken; ++i) takenPackages += levels[level][i] % 2;
    for (size_t i = 0; i < taken - takenPackages; ++i) ++lengths[symbols[i].second];
    taken = 2 * takenPackages;
  }
  return lengths;
}

std::vector<uint32_t> canonicalCodes(std::span<const uint8_t> lengths) {
  std::array<uint32_t, 17> counts{};
  for (const uint8_t length : lengths) ++counts.at(length);
  std::array<uint32_t, 17> next{};
  for (size_t length = 2; length < next.size(); ++length)
    next[length] = 2 * (next[length - 1] + counts[length - 1]);
  std::vector<uint32_t> codes(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) codes[i] = lengths[i] == 0 ? 0 : next[lengths[i]]++;
  return codes;
}

}  // namespace warpix
