// Inflating one stream in many places at once.
//
// The stream is cut into regions, and a span may start in each: at the first thing there that reads as the
// header of a dynamic block, or else in the middle of a long block. Starts are guesses. But a span ends only
// on reaching a later one's start in the very same state, so the chain of spans from the first is exact.
#pragma once

#include "kernels/png/inflate_codes.hpp"
#include "kernels/png/lanes.hpp"

namespace warpix {

constexpr uint32_t kInflateRegionBits = 8 * 16384;
constexpr uint32_t kNoPlace = ~0U;
/// After zlib's header.
constexpr uint32_t kFirstDeflateBit = 16;
/// Zeros that follow a stream, for reads that run past its end.
constexpr uint32_t kInflateOverrunBytes = 64;

/// Each inflated byte is first a 16-bit symbol: itself, or this plus the distance that it is copied from.
constexpr uint32_t kCopySymbol = 255;

struct InflateSpan {
  /// The bit of the header that was found in its region, or kNoPlace.
  uint32_t header;
  /// The region of the span that follows, the count of regions after the last, and kNoPlace after a flaw.
  uint32_t next;
  uint32_t bytes;
  /// Of its first byte. kNoPlace if it is not in the chain.
  uint32_t offset;
};

struct DeflateStream {
  const uint32_t* words;
  /// Where the Adler-32 starts.
  uint32_t endBit;
  /// As zlib's header declares.
  uint32_t longestDistance;
  /// What it must inflate to.
  uint32_t bytes;
  /// One for each region.
  InflateSpan* spans;
  uint16_t* symbols;

  WARPIX_HD uint32_t regions() const { return divideRoundingUp(endBit, kInflateRegionBits); }
};

/// Finds the first sound dynamic header of a region, by ever dearer tests as in rapidgzip (Knespel and
/// Brunst, arXiv 2308.08955).
class HeaderSearch : public BlockLanes<256> {
 public:
  WARPIX_HD void run(const DeflateStream& stream, uint32_t region) {
    const uint32_t first = region * kInflateRegionBits;
    onOneLane([&] { return queued_ = 0, found_ = region == 0 ? kFirstDeflateBit : kNoPlace, true; });
    if (region != 0) {
      shareOut(kShares, [&](uint32_t lengths) { shares_[lengths] = uint8_t(precodeShareOf(lengths)); });
      shareOut(minOf(kInflateRegionBits, stream.endBit - first) / 32,
               [&](uint32_t word) { queueCandidates(stream.words, first + 32 * word); });
      shareOut(minOf(queued_, kMostCandidates), [&](uint32_t i) {
        if (readDynamicHeader(stream.words, queue_[i], stream.endBit, [](bool, uint32_t, uint32_t) {}) != 0)
          lowerShared(found_, queue_[i]);
      });
    }
    onOneLane([&] { return stream.spans[region] = {found_, kNoPlace, 0, kNoPlace}, true; });
  }

 private:
  static constexpr uint32_t kShares = 512;
  /// Four times what random bits give. To miss a header only makes the span before it longer.
  static constexpr uint32_t kMostCandidates = 512;

  /// Of 32 places, those with the right type, counts that are in range and a complete precode.
  WARPIX_HD void queueCandidates(const uint32_t* words, uint32_t first) {
    const uint64_t bits = uint64_t(words[first / 32 + 1]) << 32 | words[first / 32];
    const uint64_t fourOnes = bits & bits >> 1 & bits >> 2 & bits >> 3;
    auto places = uint32_t(~bits >> 1 & bits >> 2 & ~fourOnes >> 4 & ~fourOnes >> 9);
    for (; places != 0; places &= places - 1) {
#ifdef __CUDA_ARCH__
      const uint32_t header = first + __ffs(int(places)) - 1;
#else
      const uint32_t header = first + __builtin_ctz(places);
#endif
      const uint64_t lengths = precodeLengthsAt(words, header);
      uint32_t share = 0;
      WARPIX_UNROLL
      for (int i = 0; i < 7; ++i) share += shares_[(lengths >> 9 * i) % kShares];
      if (share != kCompletePrecode) continue;
      if (const uint32_t slot = incrementShared(queued_); slot < kMostCandidates) queue_[slot] = header;
    }
  }

  /// Of three lengths at once.
  uint8_t shares_[kShares];
  uint32_t queue_[kMostCandidates];
  uint32_t queued_;
  uint32_t found_;
};

/// Follows a span a window at a time, with a lane on each piece of the window. Huffman codes fall into step
/// by themselves, so all lanes walk at once, and again until each starts where the one before it ended.
template <bool kWrites>
class SpanWalk : public BlockLanes<256> {
 public:
  /// Without kWrites it notes the span's size and successor. With it, it writes the symbols of a span of the
  /// chain, and is false if a copy reaches too far back.
  WARPIX_HD bool run(const DeflateStream& stream, uint32_t region) {
    InflateSpan& span = stream.spans[region];
    if (kWrites && span.offset == kNoPlace) return true;
    Cursor at{span.header, 0, kWrites ? span.offset : 0, 0};
    const bool midBlock = at.header == kNoPlace;
    if (midBlock) at.header = headerGuessedFor(stream, region);
    if (at.header == kNoPlace) return true;
    const uint32_t next = walkBlocks(stream, at, midBlock ? region : 0);
    if (!kWrites) onOneLane([&] { return span.next = next, span.bytes = at.offset, true; });
    return !kWrites || next != kNoPlace;
  }

 private:
  /// An odd number of words, so that lanes start in different banks.
  static constexpr uint32_t kPieceBits = 9 * 32;
  static constexpr uint32_t kWindowWords = kLanes * kPieceBits / 32 + 4;
  static constexpr uint32_t kGroupLanes = 16;
  /// Long blocks are split at every so many regions.
  static constexpr uint32_t kSplitRegions = 4;
  /// What a walk is given to fall into step before a split.
  static constexpr uint32_t kRunUpBits = 1536;
  /// The bound on a span's time, counted in rounds of walking, and what other work counts as.
  static constexpr uint32_t kMostRounds = 1024;
  static constexpr uint32_t kRoundsPerHeader = 8;
  static constexpr uint32_t kStoredBytesPerRound = 16384;
  static constexpr uint32_t kPieceBytesPerRound = 512;

  struct Cursor {
    uint32_t header;
    uint32_t bit;
    uint32_t offset;
    uint32_t rounds;
  };

  /// Bits count from the window's first word.
  struct Piece {
    uint32_t from;
    uint32_t to;
    uint32_t bytes;
  };

  /// If a span starts in the middle of a block at this region's first bit: the last header found before it.
  WARPIX_HD static uint32_t headerGuessedFor(const DeflateStream& stream, uint32_t region) {
    const auto lacksHeader = [&](uint32_t i) { return stream.spans[i].header == kNoPlace; };
    if (region % kSplitRegions != 0 || !lacksHeader(region) || !lacksHeader(region - 1)) return kNoPlace;
    while (lacksHeader(region)) --region;
    return stream.spans[region].header;
  }

  /// Where such a span starts, by the codes in hand.
  WARPIX_HD uint32_t bitGuessedFor(const DeflateStream& stream, uint32_t region) {
    onOneLane([&] {
      uint32_t bit = region * kInflateRegionBits - kRunUpBits;
      while (bit < region * kInflateRegionBits) books_.take(stream.words, bit);
      return answer_ = bit, true;
    });
    return answer_;
  }

  /// Gives InflateSpan::next. `splitRegion` is 0 unless the span starts in the middle of the first block.
  WARPIX_HD uint32_t walkBlocks(const DeflateStream& stream, Cursor& at, uint32_t splitRegion) {
    for (;; splitRegion = 0) {
      const uint32_t fields = deflateBitsAt(stream.words, at.header);
      const auto type = DeflateBlockType(fields >> 1 & 3);
      if (type == DeflateBlockType::Stored) {
        if (splitRegion != 0 || !takeStored(stream, at)) return kNoPlace;
      } else {
        if (type == DeflateBlockType::Reserved || !takeCodes(stream, at, type)) return kNoPlace;
        if (splitRegion != 0) at.bit = bitGuessedFor(stream, splitRegion);
        if (const uint32_t next = walkTokens(stream, at); next != 0) return next;
      }
      if ((fields & 1) != 0) return roundUpTo(at.bit, 8U) == stream.endBit ? stream.regions() : kNoPlace;
      if (at.bit >= stream.endBit) return kNoPlace;
      at.header = at.bit;
      const uint32_t region = at.header / kInflateRegionBits;
      if (stream.spans[region].header == at.header) return region;
    }
  }

  /// False if the span would get too long.
  WARPIX_HD static bool affords(const DeflateStream& stream, const Cursor& at, uint32_t bytes,
                                uint32_t rounds) {
    return bytes <= stream.bytes - at.offset && rounds <= kMostRounds;
  }

  WARPIX_HD static bool takeStored(const DeflateStream& stream, Cursor& at) {
    const uint32_t first = roundUpTo(at.header + 3, 8U) + 32;
    const uint32_t sizes = deflateBitsAt(stream.words, first - 32);
    const uint32_t bytes = sizes & 0xFFFF;
    at.bit = first + 8 * bytes;
    at.rounds += 1 + bytes / kStoredBytesPerRound;
    if (bytes != ~sizes >> 16 || at.bit > stream.endBit || !affords(stream, at, bytes, at.rounds))
      return false;
    const uint8_t* from = reinterpret_cast<const uint8_t*>(stream.words) + first / 8;
    if (kWrites) shareOut(bytes, [&](uint32_t i) { stream.symbols[at.offset + i] = from[i]; });
    at.offset += bytes;
    return true;
  }

  WARPIX_HD bool takeCodes(const DeflateStream& stream, Cursor& at, DeflateBlockType type) {
    auto& literals = books_.literals;
    auto& distances = books_.distances;
    const bool fixed = type == DeflateBlockType::Fixed;
    shareOut(literals.kSymbols, [&](uint32_t i) {
      literals.lengths[i] = !fixed ? 0 : i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
      if (i < distances.kSymbols) distances.lengths[i] = fixed ? 5 : 0;
    });
    const bool sound = onOneLane([&] {
      const auto note = [&](bool isDistance, uint32_t symbol, uint32_t length) {
        (isDistance ? distances.lengths : literals.lengths)[symbol] = uint8_t(length);
      };
      answer_ = fixed ? at.header + 3 : readDynamicHeader(stream.words, at.header, stream.endBit, note);
      if (answer_ == 0) return false;
      literals.sort();
      distances.sort();
      return true;
    });
    if (!sound) return false;
    at.bit = answer_;
    at.rounds += kRoundsPerHeader;
    shareOut(literals.kLookupSize, [&](uint32_t i) {
      literals.fillLookup(i);
      if (i < distances.kLookupSize) distances.fillLookup(i);
    });
    return true;
  }

  /// Gives 0 at the end of the block, or else InflateSpan::next.
  WARPIX_HD uint32_t walkTokens(const DeflateStream& stream, Cursor& at) {
    while (at.bit < stream.endBit) {
      const uint32_t split = roundUpTo(at.bit / kInflateRegionBits + 1, kSplitRegions);
      const uint32_t splitBit = split * kInflateRegionBits;
      const uint32_t endBit = minOf(minOf(splitBit, stream.endBit), at.bit + kLanes * kPieceBits);
      const DeflateToken::Kind last = walkWindow(stream, at, endBit);
      if (last == DeflateToken::Invalid) break;
      if (last == DeflateToken::EndOfBlock) return 0;
      if (at.bit >= splitBit && split < stream.regions() && headerGuessedFor(stream, split) == at.header &&
          bitGuessedFor(stream, split) == at.bit)
        return split;
    }
    return kNoPlace;
  }

  /// Moves past the tokens that start before `endBit`, or to the end of the block. Gives the last one's kind.
  WARPIX_HD DeflateToken::Kind walkWindow(const DeflateStream& stream, Cursor& at, uint32_t endBit) {
    const uint32_t origin = at.bit / 32 * 32;
    const uint32_t begin = at.bit - origin;
    const uint32_t end = endBit - origin;
    shareOut(end / 32 + 4, [&](uint32_t i) { window_[i] = stream.words[origin / 32 + i]; });
    const uint32_t last = synchronise(begin, end, at.rounds);
    if (last == kNoPlace || stops_[last] == DeflateToken::Invalid) return DeflateToken::Invalid;

    shareOut(kLanes / kGroupLanes, [&](uint32_t group) {
      groupBytes_[group] = bytesOfPieces(group * kGroupLanes, minOf((group + 1) * kGroupLanes, last + 1));
    });
    const uint32_t bytes = bytesBefore(last) + pieces_[last].bytes;
    at.rounds += mostBytesOfAPiece(last) / kPieceBytesPerRound;
    if (!affords(stream, at, bytes, at.rounds)) return DeflateToken::Invalid;
    if (kWrites && onAnyLane([&](uint32_t lane) {
          return lane <= last && !writePiece(stream, pieces_[lane], at.offset + bytesBefore(lane));
        }))
      return DeflateToken::Invalid;
    at.bit = origin + pieces_[last].to;
    at.offset += bytes;
    return stops_[last];
  }

  /// Gives the last piece of the block in this window, or kNoPlace if that takes too many rounds.
  WARPIX_HD uint32_t synchronise(uint32_t begin, uint32_t end, uint32_t& rounds) {
    const uint32_t count = divideRoundingUp(end - begin, kPieceBits);
    onEachLane([&](uint32_t lane) {
      starts_[lane] = begin + lane * kPieceBits;
      pieces_[lane].from = kNoPlace;
    });
    while (++rounds <= kMostRounds) {
      onEachLane([&](uint32_t lane) {
        if (lane == 0) answer_ = kNoPlace;
        if (lane < count && starts_[lane] != pieces_[lane].from)
          walkPiece(lane, minOf(begin + (lane + 1) * kPieceBits, end));
      });
      // The pieces are exact up to the first that stops, or that the next does not join.
      onEachLane([&](uint32_t lane) {
        if (lane >= count) return;
        if (lane + 1 == count || stops_[lane] != DeflateToken::Literal) return lowerShared(answer_, 2 * lane);
        starts_[lane + 1] = pieces_[lane].to;
        if (pieces_[lane].to != pieces_[lane + 1].from) lowerShared(answer_, 2 * lane + 1);
      });
      if (answer_ % 2 == 0) return answer_ / 2;
    }
    return kNoPlace;
  }

  WARPIX_HD void walkPiece(uint32_t lane, uint32_t end) {
    Piece piece{starts_[lane], starts_[lane], 0};
    DeflateToken::Kind stop = DeflateToken::Literal;
    while (piece.to < end && stop == DeflateToken::Literal) {
      const DeflateToken token = books_.take(window_, piece.to);
      if (token.kind >= DeflateToken::EndOfBlock) stop = token.kind;
      piece.bytes += token.bytes;
    }
    pieces_[lane] = piece;
    stops_[lane] = stop;
  }

  /// All lanes wait for the one that writes the most. 0 if that is less than a round's worth.
  WARPIX_HD uint32_t mostBytesOfAPiece(uint32_t last) {
    onOneLane([&] { return answer_ = ~0U, true; });
    shareOut(last + 1, [&](uint32_t lane) {
      if (pieces_[lane].bytes >= kPieceBytesPerRound) lowerShared(answer_, ~pieces_[lane].bytes);
    });
    return ~answer_;
  }

  WARPIX_HD uint32_t bytesOfPieces(uint32_t first, uint32_t end) const {
    uint32_t bytes = 0;
    for (uint32_t i = first; i < end; ++i) bytes += pieces_[i].bytes;
    return bytes;
  }

  WARPIX_HD uint32_t bytesBefore(uint32_t lane) const {
    uint32_t bytes = bytesOfPieces(lane / kGroupLanes * kGroupLanes, lane);
    for (uint32_t group = 0; group < lane / kGroupLanes; ++group) bytes += groupBytes_[group];
    return bytes;
  }

  WARPIX_HD bool writePiece(const DeflateStream& stream, const Piece piece, uint32_t offset) const {
    uint16_t* const symbols = stream.symbols;
    const uint32_t longestDistance = stream.longestDistance;
    // Four symbols at a time, since the lanes' stores lie far apart. The newest is highest.
    uint64_t held = 0;
    const uint32_t first = offset;
    const uint32_t end = offset + piece.bytes;
    const uint32_t firstWhole = roundUpTo(first, 4U);
    uint32_t bit = piece.from;
    uint32_t symbol = 0;
    for (uint32_t left = 0; offset < end; ++offset, --left) {
      if (left == 0) {
        const DeflateToken token = books_.take(window_, bit);
        const bool copies = token.kind == DeflateToken::Copy;
        if (copies && token.value > minOf(offset, longestDistance)) return false;
        symbol = token.value + (copies ? kCopySymbol : 0);
        left = token.bytes;
      }
      held = held >> 16 | uint64_t(symbol) << 48;
      if (offset < firstWhole || offset >= end / 4 * 4) {
        symbols[offset] = uint16_t(symbol);
      } else if (offset % 4 == 3) {
        storeFourSymbols(symbols + offset - 3, held);
      }
    }
    return true;
  }

  WARPIX_HD static void storeFourSymbols(uint16_t* to, uint64_t symbols) {
#ifdef __CUDA_ARCH__
    *reinterpret_cast<uint64_t*>(to) = symbols;
#else
    memcpy(to, &symbols, sizeof symbols);
#endif
  }

  DeflateBooks books_;
  uint32_t window_[kWindowWords];
  /// Where each lane should start, and what it found when it last walked.
  uint32_t starts_[kLanes];
  Piece pieces_[kLanes];
  /// What ended a piece early, or else Literal.
  DeflateToken::Kind stops_[kLanes];
  uint32_t groupBytes_[kLanes / kGroupLanes];
  /// What a step tells all lanes.
  uint32_t answer_;
};

/// Gives each span of the chain its offset. False unless they make exactly the stream's bytes.
WARPIX_HD bool linkSpans(const DeflateStream& stream) {
  uint32_t offset = 0;
  for (uint32_t region = 0; region != stream.regions();) {
    InflateSpan& span = stream.spans[region];
    if (span.next == kNoPlace || span.bytes > stream.bytes - offset) return false;
    span.offset = offset;
    offset += span.bytes;
    region = span.next;
  }
  return offset == stream.bytes;
}

}  // namespace warpix
