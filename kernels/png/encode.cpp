#include "kernels/png/encode.hpp"

#include <mutex>
#include <vector>

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/png/encode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// Whole vectors of any instruction set, and within the slack of a buffer.
constexpr int kFilterStep = 64;

/// The compiler vectorises this.
HWY_INLINE void filterStep(const uint8_t* here, const uint8_t* left, const uint8_t* up, const uint8_t* corner,
                           uint8_t* HWY_RESTRICT to) {
  WARPIX_NO_UNROLL
  for (int i = 0; i < kFilterStep; ++i) to[i] = here[i] - paethPrediction(left[i], up[i], corner[i]);
}

/// Both kernels filter for themselves, which costs less than a pass through memory.
struct FilteredSegment {
  /// Zeros follow the segment's bytes.
  alignas(kFilterStep) uint64_t cells[kPngSegmentCells];
  PngSegment segment;
  uint32_t zeroCells = 0;

  FilteredSegment(const ImageView& image, size_t index) : segment(PngSegment::at(image.shape, index)) {
    static constexpr uint8_t kZeros[kPngCellBytes + kPngSegmentBytes] = {};
    const int pixel = image.shape.pixelBytes();
    const uint8_t* here = image.row(segment.y) + segment.offset;
    const uint8_t* up = segment.y == 0 ? kZeros + kPngCellBytes : here - image.stride;
    auto* to = reinterpret_cast<uint8_t*>(cells);
    uint8_t shifted[2][kPngCellBytes + kFilterStep];
    for (int i = 0; i < segment.bytes; i += kFilterStep) {
      const bool startsRow = segment.offset + i == 0;
      if (startsRow) {
        std::memset(shifted, 0, sizeof shifted);
        std::memcpy(shifted[0] + pixel, here, kFilterStep);
        std::memcpy(shifted[1] + pixel, up, kFilterStep);
      }
      filterStep(here + i, startsRow ? shifted[0] : here + i - pixel, up + i,
                 startsRow ? shifted[1] : up + i - pixel, to + i);
    }
    if (segment.bytes < kPngSegmentBytes)
      std::memset(to + segment.bytes, 0, kPngSegmentBytes - segment.bytes);
    if (image.shape.type == SampleType::U16) {
      for (uint64_t& cell : cells) cell = swapBytePairs(cell);
    }
    findZeroCells();
  }

  void findZeroCells() {
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr hn::CappedTag<uint64_t, 8> kCells;
    for (size_t i = 0; i < kPngSegmentCells; i += hn::Lanes(kCells)) {
      uint8_t bits[8];
      hn::StoreMaskBits(kCells, hn::Eq(hn::Load(kCells, cells + i), hn::Zero(kCells)), bits);
      zeroCells |= uint32_t(bits[0]) << i;
    }
    zeroCells &= uint32_t((uint64_t(1) << segment.bytes / kPngCellBytes) - 1);
  }

  template <class Visitor>
  HWY_INLINE void visit(Visitor& visitor) const {
    // Local copies, or the compiler would have to assume that the visitor's stores alias them.
    const PngSegment where = segment;
    const uint32_t zeros = zeroCells;
    if (zeros == 0 && where.offset != 0 && where.bytes == kPngSegmentBytes) {
      // The usual case in photographs. Constants take every branch out of the loop.
      for (const uint64_t cell : cells) visitPngCell({0, 0, kPngSegmentBytes}, 0, 1, cell, visitor);
    } else {
      for (int i = 0; i * kPngCellBytes < where.bytes; ++i) visitPngCell(where, zeros, i, cells[i], visitor);
    }
  }
};

/// Several histograms, so that increments for equal neighbouring bytes do not form a dependency chain.
struct TokenCounter {
  uint32_t counts[4][kPngTokens] = {};

  void token(int token) { ++counts[0][token]; }
  void literals(uint32_t word) {
    for (int i = 0; i < 4; ++i) ++counts[i][word >> (8 * i) & 255];
  }
};

/// Stores 8 bytes at a time, of which it keeps the complete ones.
struct CodeWriter {
  const DeflateCode* codes;
  uint8_t* to;
  uint32_t count;
  uint64_t pending = 0;

  void token(int token) {
    add(codes[token]);
    flush();
  }
  void literals(uint32_t word) {
    for (int i = 0; i < 4; ++i) add(codes[word >> (8 * i) & 255]);
    flush();
  }
  void add(const DeflateCode& code) {
    pending |= uint64_t(code.bits) << count;
    count += code.length;
  }
  void flush() {
    std::memcpy(to, &pending, sizeof pending);
    to += count / 8;
    pending >>= count & ~7U;
    count %= 8;
  }
};

size_t endOfBand(const ImageShape& shape, size_t band) {
  return minOf((band + 1) * kPngBandSegments, PngSegment::count(shape));
}

}  // namespace

HWY_FLATTEN AdlerSums tallyPngBand(const ImageView& image, size_t band, uint64_t* counts) {
  TokenCounter counter;
  AdlerSums sums;
  for (size_t index = band * kPngBandSegments, end = endOfBand(image.shape, band); index < end; ++index) {
    const FilteredSegment filtered(image, index);
    filtered.visit(counter);
    const auto* bytes = reinterpret_cast<const uint8_t*>(filtered.cells);
    int sum = 0;
    int weightedSum = 0;
    for (int16_t i = 0; i < int16_t(kPngSegmentBytes); ++i) {
      sum += bytes[i];
      weightedSum += i * int16_t(bytes[i]);
    }
    sums.add(image.shape, filtered.segment, sum, weightedSum);
  }
  for (const auto& table : counter.counts) {
    for (int token = 0; token < kPngTokens; ++token) counts[token] += table[token];
  }
  return sums;
}

/// Leaves the first `skippedBits` of `to` zero, and writes up to 8 bytes past the codes.
HWY_FLATTEN void codePngBand(const ImageView& image, const DeflateCode* codes, size_t band,
                             uint32_t skippedBits, uint8_t* to) {
  CodeWriter writer{codes, to, skippedBits};
  for (size_t index = band * kPngBandSegments, end = endOfBand(image.shape, band); index < end; ++index) {
    FilteredSegment(image, index).visit(writer);
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(tallyPngBand);
HWY_EXPORT(codePngBand);

namespace {

void tallyPngImage(const ImageView& image, uint64_t* notes, PngTally& tally, ThreadPool& threads) {
  std::mutex mutex;
  threads.forEach(pngNoteWords(image.shape) / kPngTokens, [&](size_t band) {
    uint64_t* counts = notes + band * kPngTokens;
    const AdlerSums sums = HWY_DYNAMIC_DISPATCH(tallyPngBand)(image, band, counts);
    const std::lock_guard lock(mutex);
    for (int token = 0; token < kPngTokens; ++token) tally.counts[token] += counts[token];
    tally.sums.plain += sums.plain;
    tally.sums.weighted += sums.weighted;
  });
}

void codePngImage(const ImageView& image, const uint64_t* notes, const PngCoding& coding, uint8_t* target,
                  ThreadPool& threads) {
  const size_t bands = pngNoteWords(image.shape) / kPngTokens;
  std::vector<uint64_t> starts = {coding.firstBit};
  for (size_t band = 0; band < bands; ++band) {
    const uint64_t* counts = notes + band * kPngTokens;
    uint64_t end = starts.back();
    for (int token = 0; token < kPngTokens; ++token) end += counts[token] * coding.codes[token].length;
    starts.push_back(end);
  }
  std::memset(target, 0, starts.front() / 8);
  std::memset(target + starts.back() / 8, 0, coding.bytes - starts.back() / 8);
  // A band's last bits share a byte with the next band, so they are added afterwards.
  std::vector<uint8_t> lastBits(bands);
  threads.forEach(bands, [&](size_t band) {
    const size_t bytes = starts[band + 1] / 8 - starts[band] / 8;
    const Buffer coded(bytes + sizeof(uint64_t));
    HWY_DYNAMIC_DISPATCH(codePngBand)(image, coding.codes, band, starts[band] % 8, coded.data());
    std::memcpy(target + starts[band] / 8, coded.data(), bytes);
    lastBits[band] = coded.data()[bytes];
  });
  for (size_t band = 0; band < bands; ++band) target[starts[band + 1] / 8] |= lastBits[band];
}

}  // namespace

void launch(const PngTallyKernel& kernel, ThreadPool& threads) {
  for (size_t i = 0; i < kernel.batch.count; ++i) {
    const PngJob& job = kernel.batch.jobs[i];
    tallyPngImage(job.source, kernel.batch.notes + job.firstNote, kernel.tallies[i], threads);
  }
}

void launch(const PngCodeKernel& kernel, ThreadPool& threads) {
  for (size_t i = 0; i < kernel.batch.count; ++i) {
    const PngJob& job = kernel.batch.jobs[i];
    const PngCoding& coding = kernel.codings[i];
    if (coding.flat) continue;
    codePngImage(job.source, kernel.batch.notes + job.firstNote, coding, kernel.target + coding.offset,
                 threads);
  }
}

}  // namespace warpix
#endif
