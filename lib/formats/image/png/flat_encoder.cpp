// Each band of rows is one deflate block that refers to no other. libdeflate makes only whole streams,
// so it could use one thread alone.
#include "formats/image/png/flat_encoder.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <array>
#include <utility>

#include "core/buffer.hpp"
#include "formats/image/png/bands.hpp"
#include "formats/image/png/deflate_codes.hpp"

namespace warpix {
namespace {

/// How many of a row's bytes differ from their neighbours. It leaves out the last few.
struct RowChanges {
  size_t fromLeft = 0;
  size_t slightFromLeft = 0;
  size_t fromAbove = 0;

  RowChanges(const PngRow& row, const uint8_t* samples) {
    using Lanes = uint8_t __attribute__((vector_size(16)));
    const auto load = [](const uint8_t* from) {
      Lanes lanes;
      std::memcpy(&lanes, from, sizeof lanes);
      return lanes;
    };
    for (size_t at = row.pixelBytes; at + sizeof(Lanes) <= row.bytes;) {
      Lanes left{}, slight{}, above{};
      for (int i = 0; i < UINT8_MAX && at + sizeof(Lanes) <= row.bytes; ++i, at += sizeof(Lanes)) {
        const Lanes here = load(samples + at);
        const Lanes step = here - load(samples + at - row.pixelBytes);
        // True is -1.
        left -= Lanes(step != 0);
        slight -= Lanes((step != 0) & (step + 3 <= 6));
        above -= Lanes(here != load(row.above + at));
      }
      for (size_t lane = 0; lane < sizeof(Lanes); ++lane) {
        fromLeft += left[lane];
        slightFromLeft += slight[lane];
        fromAbove += above[lane];
      }
    }
  }
};

/// Repeated shapes are easiest to find in the samples themselves. A filter serves only shading, and rows that
/// are much like the one above.
PngFilter chooseFlatFilter(const PngRow& row, const uint8_t* samples, uint8_t* /*scratch*/) {
  if (std::memcmp(samples, row.above, row.bytes) == 0) return PngFilter::Up;
  const RowChanges changes(row, samples);
  if (changes.slightFromLeft > row.bytes / 8) return PngFilter::Paeth;
  return 2 * changes.fromAbove < changes.fromLeft ? PngFilter::Up : PngFilter::None;
}

/// A literal has no distance, and its byte in place of the length.
struct FlatToken {
  uint16_t length;
  uint16_t distance;
};

/// Greedy LZ77 that tries the pixel before, the row above, and a hash chain. The chains hold only the places
/// where a byte differs from that of the pixel before, since a run goes on until the next of those.
class FlatMatcher {
 public:
  /// 8 readable bytes follow `bytes`. They do not affect the result.
  FlatMatcher(std::span<const uint8_t> bytes, const ImageShape& shape)
      : bytes_(bytes.data()),
        size_(bytes.size()),
        pixel_(shape.pixelBytes()),
        row_(shape.rowBytes() + 1),
        hashedBytes_(std::min<size_t>(3 + pixel_, 8)),
        earlier_(kWindow * sizeof(uint16_t)) {}

  /// Gives their number. `to` has room for one for each byte.
  size_t writeTokens(FlatToken* to) {
    size_t count = 0;
    for (size_t at = 0; at < size_;) {
      const FlatToken match = bestMatch(at);
      const size_t end = at + (match.distance == 0 ? 1 : match.length);
      to[count++] = match.distance == 0 ? FlatToken{bytes_[at], 0} : match;
      if (match.distance != pixel_) indexEdges(at, end);
      at = end;
    }
    return count;
  }

 private:
  static constexpr size_t kWindow = 32768;
  static constexpr size_t kLongest = 258;
  static constexpr int kHashBits = 13;
  static constexpr int kChainTries = 4;

  uint64_t wordAt(size_t at) const {
    uint64_t word;
    std::memcpy(&word, bytes_ + at, sizeof word);
    return word;
  }

  size_t hashAt(size_t at) const {
    return (wordAt(at) << (64 - 8 * hashedBytes_)) * 0x9E3779B97F4A7C15ULL >> (64 - kHashBits);
  }

  size_t matchLength(size_t at, size_t distance, size_t most) const {
    for (size_t length = 0; length < most; length += 8) {
      const uint64_t difference = wordAt(at + length) ^ wordAt(at + length - distance);
      if (difference != 0) return std::min(most, length + std::countr_zero(difference) / 8);
    }
    return most;
  }

  /// No distance if none is worth its bits.
  FlatToken bestMatch(size_t at) const {
    const size_t most = std::min(kLongest, size_ - at);
    FlatToken best{};
    int bestGain = 0;
    const auto consider = [&](size_t distance) {
      if (distance > std::min(at, kWindow)) return;
      if (bytes_[at + best.length] != bytes_[at + best.length - distance]) return;
      const size_t length = matchLength(at, distance, most);
      // Roughly the bits saved: a literal takes 4, and a match 8 more than its distance has.
      const int gain = 4 * int(length) - int(std::bit_width(distance)) - 8;
      if (length < 3 || gain <= bestGain) return;
      best = {uint16_t(length), uint16_t(distance)};
      bestGain = gain;
    };
    consider(pixel_);
    if (best.length < most) consider(row_);
    if (at + hashedBytes_ > size_) return best;
    size_t distance = 0;
    uint16_t place = latest_[hashAt(at)];
    for (int tries = 0; tries < kChainTries && best.length < most; ++tries) {
      const size_t farther = uint16_t(at - place);
      if (farther <= distance || farther > kWindow || place == 0) break;
      distance = farther;
      consider(distance);
      place = earlier_.data<uint16_t>()[place % kWindow];
    }
    return best;
  }

  void indexEdges(size_t begin, size_t end) {
    end = std::min(end, size_ - std::min(size_, hashedBytes_));
    for (size_t word = std::max(begin, pixel_); word < end; word += 8) {
      // The top bit of each byte that differs.
      constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
      const uint64_t difference = wordAt(word) ^ wordAt(word - pixel_);
      uint64_t edges = (((difference & kLowBits) + kLowBits) | difference) & ~kLowBits;
      if (end - word < 8) edges &= (uint64_t(1) << 8 * (end - word)) - 1;
      for (; edges != 0; edges &= edges - 1) {
        const size_t at = word + std::countr_zero(edges) / 8;
        earlier_.data<uint16_t>()[at % kWindow] = std::exchange(latest_[hashAt(at)], uint16_t(at));
      }
    }
  }

  const uint8_t* bytes_;
  size_t size_;
  size_t pixel_;
  size_t row_;
  size_t hashedBytes_;
  /// Places modulo 2^16, or 0 for none: the latest with each hash, and for each place the one before it. A
  /// stale one only costs a comparison.
  std::array<uint16_t, 1 << kHashBits> latest_{};
  Buffer earlier_;
};

/// It ends with a whole byte.
DeflateBits flatBlockOf(std::span<const FlatToken> tokens, bool last) {
  std::array<uint64_t, 286> literalCounts{};
  literalCounts[kDeflateEndOfBlock] = 1;
  // Some decoders insist on a complete code, which takes two symbols.
  std::array<uint64_t, 30> distanceCounts{1, 1};
  for (const auto [length, distance] : tokens) {
    ++literalCounts[distance == 0 ? length : DeflateSymbol::ofLength(length).symbol];
    if (distance != 0) ++distanceCounts[DeflateSymbol::ofDistance(distance).symbol];
  }
  const std::vector<DeflateCode> literals = deflateCodes(literalCounts, kMaxPngCodeBits);
  const std::vector<DeflateCode> distances = deflateCodes(distanceCounts, kMaxPngCodeBits);
  DeflateBits block;
  addDeflateBlockHead(block, last, literals, distances);
  for (const auto [length, distance] : tokens) {
    block.add(distance == 0 ? literals[length] : DeflateSymbol::ofLength(length).codedBy(literals));
    if (distance != 0) block.add(DeflateSymbol::ofDistance(distance).codedBy(distances));
  }
  block.add(literals[kDeflateEndOfBlock]);
  if (!last) {
    // An empty stored block brings the next one to the start of a byte.
    block.add({0, 3});
    block.fillByte();
    block.add({0xFFFF0000, 32});
  }
  block.fillByte();
  return block;
}

}  // namespace

std::vector<uint8_t> compressFlatPngRows(const ImageView& image, ThreadPool& threads) {
  const PngBands bands(image);
  std::vector<DeflateBits> blocks(bands.count());
  std::vector<uint32_t> checksums(bands.count());
  threads.forEach(bands.count(), [&](size_t band) {
    const Buffer filtered(bands.size(band));
    bands.filter(band, filtered.data(), chooseFlatFilter);
    checksums[band] = libdeflate_adler32(1, filtered.data(), filtered.size());
    const Buffer tokens(filtered.size() * sizeof(FlatToken));
    const size_t count =
        FlatMatcher({filtered.data(), filtered.size()}, image.shape).writeTokens(tokens.data<FlatToken>());
    blocks[band] = flatBlockOf({tokens.data<FlatToken>(), count}, band + 1 == bands.count());
  });
  Bytes stream;
  appendInteger(stream, kFastZlibHead.bits, 2, ByteOrder::Little);
  uLong checksum = 1;
  for (size_t band = 0; band < bands.count(); ++band) {
    append(stream, blocks[band].bytes());
    checksum = adler32_combine(checksum, checksums[band], z_off_t(bands.size(band)));
  }
  appendInteger(stream, checksum, 4, ByteOrder::Big);
  return stream;
}

}  // namespace warpix
