// The kernels count and write the tokens. This is the rest of a zlib stream of one block (RFC 1950 and 1951).
#include "formats/image/png/encoder.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "formats/image/png/deflate_codes.hpp"
#include "formats/image/png/flat_encoder.hpp"

namespace warpix {
namespace {

/// Up to the last that a run needs.
constexpr int kPngTokenSymbols = 285;

DeflateSymbol symbolOfPngToken(int token) {
  if (token < kPngLiterals) return {token, {}};
  DeflateSymbol run = DeflateSymbol::ofLength((token - kPngLiterals + 1) * kPngCellBytes - 1);
  ++run.extra.length;  // The code of distance 1, which is a zero.
  return run;
}

/// Whether repeated strings are likely to serve better than the tokens. Both devices tally alike.
bool isFlatPng(const ImageShape& shape, const PngTally& tally) {
  const std::span differences(tally.counts + 1, kPngLiterals - 1);
  const std::span runs(tally.counts + kPngLiterals, kPngSegmentCells);
  const uint64_t bytes = shape.rowBytes() * shape.height;
  const uint64_t changes = std::reduce(differences.begin(), differences.end()) - shape.height;
  if (changes <= bytes / 16) return true;
  const uint64_t zeros = tally.counts[0] - std::reduce(runs.begin(), runs.end());
  const uint64_t literals = zeros + changes;
  const auto values = std::ranges::count_if(differences, [](uint64_t count) { return count != 0; });
  uint64_t nearZero = 0;
  for (int step = 1; step <= 8; ++step)
    nearZero = std::max(nearZero, tally.counts[step] + tally.counts[kPngLiterals - step]);
  // Hatching and dither have no runs, and few values, which unlike those of faint noise are far from zero.
  // But black and white differ by 1, modulo 256.
  if (literals > bytes - bytes / 4) return values <= 4 || (values <= 16 && nearZero <= changes / 16);
  // A rotated photograph has runs too. But its literals have many values, which fall away smoothly from zero
  // (in steps, if its contrast was raised). Around the edges of a drawing, zero stands alone.
  if (values <= 16) return true;
  // Alpha and high bytes add zeros to any image.
  const uint64_t steady = literals - literals * shape.colourChannels() / shape.pixelBytes();
  return zeros > steady + 3 * nearZero;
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

/// The bits around an image's codes, which the host adds.
struct PngFrame {
  DeflateBits head;
  DeflateBits tail;
  size_t tailOffset = 0;

  size_t size() const { return tailOffset + tail.bytes().size(); }

  void mergeInto(uint8_t* to) const {
    for (size_t i = 0; i < head.bytes().size(); ++i) to[i] |= head.bytes()[i];
    for (size_t i = 0; i < tail.bytes().size(); ++i) to[tailOffset + i] |= tail.bytes()[i];
  }
};

/// Fills in the codes and their first bit.
PngFrame choosePngCodes(const ImageShape& shape, const PngTally& tally, PngCoding& coding) {
  std::array<uint64_t, kPngTokenSymbols> counts{};
  counts[kDeflateEndOfBlock] = 1;
  for (int token = 0; token < kPngTokens; ++token)
    counts.at(symbolOfPngToken(token).symbol) += tally.counts[token];
  const std::vector<DeflateCode> codes = deflateCodes(counts, kMaxPngCodeBits);
  // Only one distance is used, but two make the complete code that some decoders insist on.
  constexpr DeflateCode kDistances[] = {{0, 1}, {1, 1}};

  PngFrame frame;
  frame.head.add(kFastZlibHead);
  addDeflateBlockHead(frame.head, true, codes, kDistances);
  uint64_t endBit = coding.firstBit = frame.head.size();
  frame.head.fillByte();
  for (int token = 0; token < kPngTokens; ++token) {
    coding.codes[token] = symbolOfPngToken(token).codedBy(codes);
    endBit += tally.counts[token] * coding.codes[token].length;
  }
  frame.tailOffset = endBit / 8;
  frame.tail.add({0, uint32_t(endBit % 8)});
  frame.tail.add(codes[kDeflateEndOfBlock]);
  frame.tail.fillByte();
  frame.tail.add({__builtin_bswap32(adlerChecksum(shape, tally.sums)), 32});
  return frame;
}

/// Where the kernels' tables lie in one block of memory, since each allocation is a call into the driver for
/// which all workers queue. The jobs come first, and the part from `turns` to `codings` starts as zeros.
struct PngTableOffsets {
  size_t jobOfGroup, turns, tallies, notes, codings, size;

  PngTableOffsets(size_t images, size_t groups, size_t noteWords)
      : jobOfGroup(images * sizeof(PngJob)),
        turns(roundUpTo(jobOfGroup + groups * sizeof(unsigned), sizeof(uint64_t))),
        tallies(turns + sizeof(uint64_t)),
        notes(tallies + images * sizeof(PngTally)),
        codings(notes + noteWords * sizeof(uint64_t)),
        size(codings + images * sizeof(PngCoding)) {}
};

/// A batch's tables on the stream's device.
struct PngTables {
  Buffer memory;
  PngBatch batch;
  PngTally* tallies;
  PngCoding* codings;
};

PngTables uploadPngTables(Stream& stream, std::span<const ImageView> images) {
  std::vector<PngJob> jobs;
  std::vector<unsigned> jobOfGroup;
  size_t noteWords = 0;
  for (const ImageView& image : images) {
    jobs.push_back({image, unsigned(jobOfGroup.size()), noteWords});
    jobOfGroup.insert(jobOfGroup.end(), pngGroups(image.shape), unsigned(jobs.size()) - 1);
    noteWords += pngNoteWords(image.shape);
  }
  const PngTableOffsets at(jobs.size(), jobOfGroup.size(), noteWords);
  std::vector<uint8_t> filled(at.turns);
  std::memcpy(filled.data(), jobs.data(), std::span(jobs).size_bytes());
  std::memcpy(&filled[at.jobOfGroup], jobOfGroup.data(), std::span(jobOfGroup).size_bytes());
  Buffer memory = stream.array<uint8_t>(at.size);
  uint8_t* start = memory.data();
  stream.upload(start, filled.data(), filled.size());
  stream.zero(start + at.turns, at.codings - at.turns);
  return {std::move(memory),
          {.jobs = reinterpret_cast<PngJob*>(start),
           .count = jobs.size(),
           .jobOfGroup = reinterpret_cast<unsigned*>(start + at.jobOfGroup),
           .groups = unsigned(jobOfGroup.size()),
           .notes = reinterpret_cast<uint64_t*>(start + at.notes),
           .turns = reinterpret_cast<uint64_t*>(start + at.turns)},
          reinterpret_cast<PngTally*>(start + at.tallies),
          reinterpret_cast<PngCoding*>(start + at.codings)};
}

/// Gives each image's part of the target on the host, in order. Neighbours share a download only while it is
/// small, so that the bytes are still in the cache for the checksum and the file.
class PngParts {
 public:
  PngParts(Stream& stream, const Buffer& target, std::span<const PngCoding> codings)
      : stream_(stream), target_(target), codings_(codings) {}

  /// Valid until the next call.
  uint8_t* of(size_t image) {
    const PngCoding& wanted = codings_[image];
    if (target_.onHost()) return target_.data() + wanted.offset;
    if (wanted.offset >= start_ + copy_.size()) {
      size_t bytes = wanted.bytes;
      while (++image < codings_.size() && bytes + codings_[image].bytes <= kSharedBytes)
        bytes += codings_[image].bytes;
      start_ = wanted.offset;
      copy_ = {};  // So that the pool can give the same memory again.
      copy_ = Buffer(bytes);
      stream_.download(copy_.data(), target_.data() + start_, bytes);
    }
    return copy_.data() + (wanted.offset - start_);
  }

 private:
  static constexpr size_t kSharedBytes = size_t(4) << 20;

  Stream& stream_;
  const Buffer& target_;
  std::span<const PngCoding> codings_;
  Buffer copy_;
  size_t start_ = 0;
};

}  // namespace

void compressPngRows(Stream& stream, std::span<const ImageView> images, const PngRowsTaker& take) {
  const PngTables tables = uploadPngTables(stream, images);
  stream.run(PngTallyKernel{tables.batch, tables.tallies});
  const std::vector<PngTally> tallies = stream.download(tables.tallies, images.size());

  std::vector<PngCoding> codings(images.size());
  std::vector<PngFrame> frames(images.size());
  size_t total = 0;
  for (size_t i = 0; i < images.size(); ++i) {
    const ImageShape& shape = images[i].shape;
    PngCoding& coding = codings[i];
    coding.flat = isFlatPng(shape, tallies[i]);
    if (!coding.flat) frames[i] = choosePngCodes(shape, tallies[i], coding);
    coding.offset = total;
    coding.bytes =
        coding.flat && stream.onGpu() ? shape.storageBytes() : roundUpTo(frames[i].size(), kRowAlignment);
    total += coding.bytes;
  }
  stream.upload(tables.codings, codings.data(), std::span(codings).size_bytes());
  const Buffer target = stream.array<uint8_t>(total);
  stream.run(PngCodeKernel{tables.batch, tables.codings, target.data(), total});

  PngParts parts(stream, target, codings);
  for (size_t i = 0; i < images.size(); ++i) {
    uint8_t* part = parts.of(i);
    if (codings[i].flat) {
      const ImageView copy{part, images[i].shape.stride(), images[i].shape};
      take(i, compressFlatPngRows(stream.onGpu() ? copy : images[i], stream.threads()));
    } else {
      frames[i].mergeInto(part);
      take(i, {part, frames[i].size()});
    }
  }
}

uint64_t pngRowsScratchBytes(const ImageShape& shape) {
  // The best code is no worse than one of 8 bits for all but the rarest literals.
  constexpr uint64_t kMostFrameBytes = 512;
  const uint64_t filtered = (shape.rowBytes() + 1) * shape.height;
  return PngTableOffsets(1, pngGroups(shape), pngNoteWords(shape)).size +
         std::max<uint64_t>(shape.storageBytes(), filtered + filtered / 256 + kMostFrameBytes);
}

}  // namespace warpix
