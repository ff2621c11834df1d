#include "formats/image/png/filter.hpp"

#include <cstring>

namespace warpix {
namespace {

// Undoing a filter is a chain from pixel to pixel, so vectors wider than one pixel gain nothing, and the
// compiler's own 128-bit vectors serve without run-time dispatch.
using PngBytes = uint8_t __attribute__((vector_size(16)));
using PngLanes = int16_t __attribute__((vector_size(16)));
constexpr size_t kPngLanes = 8;

PngLanes loadPngLanes(const uint8_t* from) {
  PngBytes bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return PngLanes(
      __builtin_shufflevector(bytes, PngBytes{}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}

/// The low byte of each lane, but none at or after `end`.
void storePngLanes(PngLanes lanes, uint8_t* to, const uint8_t* end) {
  const PngBytes bytes = __builtin_shufflevector(PngBytes(lanes), PngBytes(lanes), 0, 2, 4, 6, 8, 10, 12, 14,
                                                 0, 2, 4, 6, 8, 10, 12, 14);
  if (size_t(end - to) >= kPngLanes) [[likely]] {
    std::memcpy(to, &bytes, kPngLanes);
  } else {
    for (int i = 0; i < end - to; ++i) to[i] = bytes[i];
  }
}

PngLanes absoluteLanes(PngLanes lanes) { return lanes < 0 ? -lanes : lanes; }

template <PngFilter kFilter>
PngLanes predictPng(PngLanes left, PngLanes up, PngLanes corner) {
  if constexpr (kFilter == PngFilter::Sub) return left;
  if constexpr (kFilter == PngFilter::Up) return up;
  if constexpr (kFilter == PngFilter::Average) return (left + up) >> 1;
  const PngLanes toLeft = absoluteLanes(up - corner);
  const PngLanes toUp = absoluteLanes(left - corner);
  const PngLanes toCorner = absoluteLanes(left - corner + (up - corner));
  return toLeft > (toUp < toCorner ? toUp : toCorner) ? (toUp > toCorner ? corner : up) : left;
}

template <PngFilter kFilter>
void applyPngFilterAs(PngRow row, const uint8_t* from, uint8_t* to) {
  const uint8_t* end = to + row.bytes;
  // The first pixel has no left neighbour. The loop writes the lanes beyond it again.
  storePngLanes(loadPngLanes(from) - predictPng<kFilter>(PngLanes{}, loadPngLanes(row.above), PngLanes{}), to,
                end);
  for (size_t i = row.pixelBytes; i < row.bytes; i += kPngLanes) {
    const PngLanes predicted =
        predictPng<kFilter>(loadPngLanes(from + i - row.pixelBytes), loadPngLanes(row.above + i),
                            loadPngLanes(row.above + i - row.pixelBytes));
    storePngLanes(loadPngLanes(from + i) - predicted, to + i, end);
  }
}

/// Lanes beyond the pixel hold garbage, which the next pixel overwrites.
template <PngFilter kFilter>
void undoPngFilterAs(PngRow row, const uint8_t* from, uint8_t* to) {
  const size_t step = kFilter == PngFilter::Up ? kPngLanes : row.pixelBytes;
  PngLanes left{};
  PngLanes corner{};
  for (size_t i = 0; i < row.bytes; i += step) {
    const PngLanes up = loadPngLanes(row.above + i);
    left = PngLanes(PngBytes(loadPngLanes(from + i)) + PngBytes(predictPng<kFilter>(left, up, corner)));
    storePngLanes(left, to + i, to + row.bytes);
    corner = up;
  }
}

}  // namespace

void applyPngFilter(PngFilter filter, const PngRow& row, const uint8_t* from, uint8_t* to) {
  if (filter == PngFilter::Sub) return applyPngFilterAs<PngFilter::Sub>(row, from, to);
  if (filter == PngFilter::Up) return applyPngFilterAs<PngFilter::Up>(row, from, to);
  if (filter == PngFilter::Average) return applyPngFilterAs<PngFilter::Average>(row, from, to);
  if (filter == PngFilter::Paeth) return applyPngFilterAs<PngFilter::Paeth>(row, from, to);
  std::memcpy(to, from, row.bytes);
}

void undoPngFilter(PngFilter filter, const PngRow& row, const uint8_t* from, uint8_t* to) {
  if (filter == PngFilter::Sub) return undoPngFilterAs<PngFilter::Sub>(row, from, to);
  if (filter == PngFilter::Up) return undoPngFilterAs<PngFilter::Up>(row, from, to);
  if (filter == PngFilter::Average) return undoPngFilterAs<PngFilter::Average>(row, from, to);
  if (filter == PngFilter::Paeth) return undoPngFilterAs<PngFilter::Paeth>(row, from, to);
  std::memcpy(to, from, row.bytes);
}

}  // namespace warpix
