// The two kernels of the fast PNG encoder: one counts the tokens of a batch, and one writes their codes.
//
// Each row takes the Paeth filter and is cut into segments of 32 cells of 8 bytes. Neighbouring cells of
// zeros in a segment become one zero and a run that repeats it. All other bytes are literals. So no segment
// depends on another, and a cell depends only on which of its segment's cells are zero.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

constexpr int kPngCellBytes = 8;
constexpr int kPngSegmentCells = 32;
constexpr int kPngSegmentBytes = kPngSegmentCells * kPngCellBytes;
/// The segments that one task takes on the CPU, and one block on a GPU.
constexpr int kPngBandSegments = 1024;
constexpr int kPngGroupSegments = 32;

/// The literals, and then the runs of 1 to 32 cells.
constexpr int kPngLiterals = 256;
constexpr int kPngTokens = kPngLiterals + kPngSegmentCells;
/// The literal that starts each row.
constexpr int kPngPaethFilter = 4;
/// Four such codes and the rest of a byte fit 64 bits.
constexpr int kMaxPngCodeBits = 14;
constexpr uint32_t kAdlerModulus = 65521;

/// The neighbour that is nearest to left + up - corner. It needs only 8 bits, which makes for wide vectors.
WARPIX_HD uint8_t paethPrediction(uint8_t left, uint8_t up, uint8_t corner) {
  const auto distance = [](uint8_t a, uint8_t b) { return uint8_t((a < b ? b : a) - (a < b ? a : b)); };
  const uint8_t toLeft = distance(up, corner);
  const uint8_t toUp = distance(left, corner);
  // The corner is the farthest unless it lies between the two others.
  const uint8_t toCorner = (left < corner) == (up < corner) ? uint8_t(255) : distance(toLeft, toUp);
  const uint8_t other = toUp <= toCorner ? up : corner;
  return toLeft <= minOf(toUp, toCorner) ? left : other;
}

/// PNG has the high byte of a 16-bit sample first. The filter treats the two apart, so this can follow it.
WARPIX_HD uint64_t swapBytePairs(uint64_t cell) {
  constexpr uint64_t kLowBytes = 0x00FF00FF00FF00FF;
  return (cell & kLowBytes) << 8 | (cell >> 8 & kLowBytes);
}

struct PngSegment {
  int y;
  /// In the row, without its filter byte.
  size_t offset;
  int bytes;

  WARPIX_HD static size_t perRow(const ImageShape& shape) {
    return divideRoundingUp(shape.rowBytes(), size_t(kPngSegmentBytes));
  }
  WARPIX_HD static size_t count(const ImageShape& shape) { return perRow(shape) * shape.height; }
  WARPIX_HD static PngSegment at(const ImageShape& shape, size_t index) {
    const size_t row = index / perRow(shape);
    const size_t start = (index - row * perRow(shape)) * kPngSegmentBytes;
    return {int(row), start, int(minOf(shape.rowBytes() - start, size_t(kPngSegmentBytes)))};
  }
};

/// Gives the tokens of cell `index` to `visitor.token(t)`, or four literals at once to
/// `visitor.literals(word)`. `zeroCells` has a bit for each whole cell of the segment that is zero.
template <class Visitor>
WARPIX_HD void visitPngCell(const PngSegment& segment, uint32_t zeroCells, int index, uint64_t cell,
                            Visitor& visitor) {
  const int bytes = segment.bytes - index * kPngCellBytes;
  if (index == 0 && segment.offset == 0) visitor.token(kPngPaethFilter);
  if ((zeroCells >> index & 1) != 0) {
    if ((zeroCells << 1 >> index & 1) != 0) return;
    const uint64_t others = ~uint64_t(zeroCells >> index);
#ifdef __CUDA_ARCH__
    const int cells = __ffsll(int64_t(others)) - 1;
#else
    const int cells = __builtin_ctzll(others);
#endif
    visitor.token(0);
    visitor.token(kPngLiterals + cells - 1);
  } else if (bytes >= kPngCellBytes) {
    visitor.literals(uint32_t(cell));
    visitor.literals(uint32_t(cell >> 32));
  } else {
    WARPIX_NO_UNROLL
    for (int i = 0; i < bytes; ++i) visitor.token(int(cell >> (8 * i) & 255));
  }
}

/// Adler-32 as two sums that can be added in any order: of the filtered bytes, and of each times its
/// position.
struct AdlerSums {
  uint64_t plain = 0;
  uint64_t weighted = 0;

  /// Takes sums whose positions count from the start of the segment.
  WARPIX_HD void add(const ImageShape& shape, const PngSegment& segment, uint32_t sum, uint32_t weightedSum) {
    const uint64_t position = segment.y * (shape.rowBytes() + 1) + 1 + segment.offset;
    plain += sum;
    weighted += (position * sum + weightedSum) % kAdlerModulus;
  }
};

/// The sums leave out the rows' filter bytes.
struct PngTally {
  uint64_t counts[kPngTokens];
  AdlerSums sums;
};

/// One image of a batch.
struct PngJob {
  /// 8 or 16 bits, and 1 to 4 channels.
  ImageView source;
  /// Among all groups of the batch.
  unsigned firstGroup;
  /// Where its pngNoteWords() start among the batch's notes.
  size_t firstNote;
};

inline size_t pngGroups(const ImageShape& shape) {
  return divideRoundingUp(PngSegment::count(shape), size_t(kPngGroupSegments));
}

/// The CPU keeps each band's token counts. A GPU needs less: a word for each group's prefix sum.
inline size_t pngNoteWords(const ImageShape& shape) {
  static_assert(kPngBandSegments / kPngGroupSegments <= kPngTokens);
  return divideRoundingUp(PngSegment::count(shape), size_t(kPngBandSegments)) * kPngTokens;
}

struct PngBatch {
  const PngJob* jobs;
  size_t count;
  const unsigned* jobOfGroup;
  unsigned groups;
  /// Scratch memory, in which the back end keeps what it needs to place the codes. It starts as zeros, and
  /// serves one launch of each kernel.
  uint64_t* notes;
  uint64_t* turns;
};

struct PngTallyKernel {
  static constexpr const char* kName = "png tally";

  PngBatch batch;
  /// One for each image. They start as zeros.
  PngTally* tallies;
};

/// The first bit is the lowest.
struct alignas(8) DeflateCode {
  uint32_t bits;
  uint32_t length;
};

/// What becomes of one image.
struct PngCoding {
  /// Its part of the target, in multiples of kRowAlignment.
  size_t offset;
  size_t bytes;
  /// The host compresses a flat image. A GPU copies its rows to the target, and the CPU leaves them alone.
  bool flat;
  /// The part of any other gets the codes from this bit on, and zeros around them. It is more than they need.
  uint64_t firstBit;
  /// A run's code includes its extra bits and its distance.
  DeflateCode codes[kPngTokens];
};

struct PngCodeKernel {
  static constexpr const char* kName = "png codes";

  /// As PngTallyKernel left it.
  PngBatch batch;
  /// One for each image.
  const PngCoding* codings;
  uint8_t* target;
  size_t targetBytes;
};

void launch(const PngTallyKernel& kernel, ThreadPool& threads);
void launch(const PngTallyKernel& kernel, CudaStream stream);
void launch(const PngCodeKernel& kernel, ThreadPool& threads);
void launch(const PngCodeKernel& kernel, CudaStream stream);

}  // namespace warpix
