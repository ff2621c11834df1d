// Resolving deflate's copies. The symbols are cut into sections, and within each, a copy becomes a byte or a
// marker: a place in the history before the section (Kerbiriou and Chikhi, arXiv 1905.07224). Only those
// histories must then be resolved in order.
#pragma once

#include "kernels/png/spans.hpp"

namespace warpix {

constexpr uint32_t kInflateSectionBytes = 4 * kDeflateHistory;
/// Plus the place in the history.
constexpr uint32_t kMarkerSymbol = 0x8000;

/// The byte for the symbol at `offset`, once the history before its section is resolved.
WARPIX_HD uint32_t byteOfSymbol(const uint16_t* symbols, uint32_t offset, uint32_t symbol) {
  const uint32_t section = offset / kInflateSectionBytes * kInflateSectionBytes;
  return symbol < kMarkerSymbol ? symbol : symbols[section - kDeflateHistory + (symbol - kMarkerSymbol)];
}

/// Takes a section a tile at a time. Copies from within the tile are resolved by pointer jumping.
class SectionCopies : public BlockLanes<256> {
 public:
  WARPIX_HD void run(const DeflateStream& stream, uint32_t index) {
    const uint32_t section = index * kInflateSectionBytes;
    const uint32_t end = minOf(section + kInflateSectionBytes, stream.bytes);
    for (uint32_t tile = section; tile < end; tile += kTile) {
      const uint32_t count = minOf(kTile, end - tile);
      uint32_t turn = 0;
      bool points =
          onAnyLane([&](uint32_t lane) { return load(stream.symbols, section, tile, count, lane); });
      for (; points; turn ^= 1) points = onAnyLane([&](uint32_t lane) { return jump(turn, lane); });
      uint16_t* const to = stream.symbols + tile;
      shareOut(count, [&](uint32_t i) { to[i] = tiles_[turn][i]; });
    }
  }

 private:
  static constexpr uint32_t kPerLane = 8;
  static constexpr uint32_t kTile = kLanes * kPerLane;
  /// Plus a place in the tile.
  static constexpr uint32_t kPointer = 256;

  WARPIX_HD static bool isPointer(uint32_t symbol) { return symbol - kPointer < kTile; }

  /// Both tell whether the lane has a pointer left.
  WARPIX_HD bool load(const uint16_t* symbols, uint32_t section, uint32_t tile, uint32_t count,
                      uint32_t lane) {
    uint32_t own[kPerLane];
    WARPIX_UNROLL
    for (uint32_t k = 0; k < kPerLane; ++k)
      own[k] = lane + k * kLanes < count ? symbols[tile + lane + k * kLanes] : 0;
    WARPIX_UNROLL
    for (uint32_t k = 0; k < kPerLane; ++k) {
      const uint32_t source = tile + lane + k * kLanes - (own[k] - kCopySymbol);
      const bool copies = own[k] > kCopySymbol;
      if (copies)
        own[k] =
            source >= tile ? kPointer + source - tile : kMarkerSymbol + kDeflateHistory + source - section;
      if (copies && source >= section && source < tile) own[k] = symbols[source];
    }
    bool points = false;
    WARPIX_UNROLL
    for (uint32_t k = 0; k < kPerLane; ++k) {
      tiles_[0][lane + k * kLanes] = uint16_t(own[k]);
      points |= isPointer(own[k]);
    }
    return points;
  }

  WARPIX_HD bool jump(uint32_t turn, uint32_t lane) {
    bool points = false;
    WARPIX_UNROLL
    for (uint32_t k = 0; k < kPerLane; ++k) {
      uint16_t symbol = tiles_[turn][lane + k * kLanes];
      if (isPointer(symbol)) symbol = tiles_[turn][symbol - kPointer];
      tiles_[turn ^ 1][lane + k * kLanes] = symbol;
      points |= isPointer(symbol);
    }
    return points;
  }

  uint16_t tiles_[2][kTile];
};

/// Resolves the markers in the history before each section, in order.
struct SectionHistories : BlockLanes<1024> {
  WARPIX_HD static void run(const DeflateStream& stream) {
    constexpr uint32_t kAtOnce = 16;
    uint16_t* const symbols = stream.symbols;
    for (uint32_t end = 2 * kInflateSectionBytes; end < stream.bytes; end += kInflateSectionBytes) {
      shareOut(kDeflateHistory / kAtOnce, [&](uint32_t i) {
        const auto offsetOf = [&](uint32_t k) {
          return end - kDeflateHistory + k * (kDeflateHistory / kAtOnce) + i;
        };
        uint32_t own[kAtOnce];
        WARPIX_UNROLL
        for (uint32_t k = 0; k < kAtOnce; ++k) own[k] = symbols[offsetOf(k)];
        WARPIX_UNROLL
        for (uint32_t& symbol : own) symbol = byteOfSymbol(symbols, end - 1, symbol);
        WARPIX_UNROLL
        for (uint32_t k = 0; k < kAtOnce; ++k) symbols[offsetOf(k)] = uint16_t(own[k]);
      });
    }
  }
};

}  // namespace warpix
