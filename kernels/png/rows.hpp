// From a PNG's inflated bytes to its pixels.
#pragma once

#include "kernels/png/copies.hpp"
#include "kernels/png/encode.hpp"

namespace warpix {

/// Filters are undone in cells of this size, which holds whole pixels of any kind.
constexpr uint32_t kUnfilterCellBytes = 24;
/// The transparent colour of an image that has none.
constexpr uint64_t kNoPngKey = ~uint64_t(0);

struct PngPicture {
  /// The samples as the file has them, with 16-bit ones in the host's order.
  ImageView stored;
  /// One for each row.
  uint8_t* filters;
  /// The same as `stored`, unless there is a palette, a transparent colour or an orientation.
  ImageView target;
  /// As in EXIF, from 1 to 8.
  int orientation;
  /// A stored pixel, with its first byte lowest.
  uint64_t key;
  /// RGBA from the lowest byte up.
  const uint32_t* palette;
  uint32_t paletteSize;

  WARPIX_HD uint32_t rowBytes() const { return uint32_t(stored.shape.rowBytes()); }
  WARPIX_HD uint32_t rowWords() const { return divideRoundingUp(rowBytes(), 8U); }
  WARPIX_HD uint32_t rowCells() const { return divideRoundingUp(rowBytes(), kUnfilterCellBytes); }
  WARPIX_HD uint32_t rows() const { return uint32_t(stored.shape.height); }
};

/// Adler-32 as sums that can be added in any order: of the bytes, and of each times its distance from the
/// end.
struct InflatedSums {
  uint64_t plain;
  uint64_t weighted;
};

/// Moves 8 inflated bytes to their place in the stored image, and adds them to the sums. False for a row
/// whose filter is unknown.
WARPIX_HD bool placeFilteredWord(const DeflateStream& stream, const PngPicture& picture, uint32_t index,
                                 InflatedSums& sums) {
  const uint32_t y = index / picture.rowWords();
  const uint32_t x = index % picture.rowWords();
  const uint32_t first = y * (picture.rowBytes() + 1) + 1 + 8 * x;
  const auto byteAt = [&](uint32_t offset) {
    const uint64_t byte = byteOfSymbol(stream.symbols, offset, stream.symbols[offset]);
    sums.plain += byte;
    sums.weighted += byte * (stream.bytes - offset);
    return byte;
  };
  uint64_t word = 0;
  WARPIX_UNROLL
  for (uint32_t i = 0; i < 8; ++i) word |= 8 * x + i < picture.rowBytes() ? byteAt(first + i) << 8 * i : 0;
  const bool wide = picture.stored.shape.type == SampleType::U16;
  picture.stored.row<uint64_t>(int(y))[x] = wide ? swapBytePairs(word) : word;
  return x != 0 || (picture.filters[y] = uint8_t(byteAt(first - 1))) <= kPngPaethFilter;
}

/// In place, once the cells to the left and above are done.
template <int kPixelBytes>
WARPIX_HD void unfilterCell(const PngPicture& picture, uint32_t y, uint32_t cell) {
  constexpr int kWords = kUnfilterCellBytes / 8;
  const uint32_t filter = picture.filters[y];
  const uint32_t words = minOf<uint32_t>(kWords, picture.rowWords() - kWords * cell);
  uint64_t* const row = picture.stored.row<uint64_t>(int(y)) + kWords * cell;
  // Each starts with the word before the cell.
  uint64_t own[kWords + 1] = {};
  uint64_t above[kWords + 1] = {};
  WARPIX_UNROLL
  for (int i = 0; i <= kWords; ++i) {
    if (i == 0 ? cell == 0 : uint32_t(i) > words) continue;
    own[i] = row[i - 1];
    if (y != 0 && filter > 1) above[i] = (row - picture.stored.stride / 8)[i - 1];
  }
  uint8_t bytes[8 * (kWords + 1)];
  WARPIX_UNROLL
  for (int i = 0; i < 8; ++i) bytes[i] = uint8_t(own[0] >> 8 * i);
  const auto aboveAt = [&](int i) { return uint8_t(above[i / 8] >> i % 8 * 8); };
  WARPIX_UNROLL
  for (int word = 1; word <= kWords; ++word) {
    uint64_t done = 0;
    WARPIX_UNROLL
    for (int i = 8 * word; i < 8 * word + 8; ++i) {
      // With zeros for the neighbours that Up, Sub and None leave out, Paeth's prediction is theirs.
      const uint8_t left = filter == 0 || filter == 2 ? 0 : bytes[i - kPixelBytes];
      const uint8_t corner = filter == kPngPaethFilter ? aboveAt(i - kPixelBytes) : 0;
      const int prediction =
          filter == 3 ? (left + aboveAt(i)) / 2 : paethPrediction(left, aboveAt(i), corner);
      bytes[i] = uint8_t((own[word] >> i % 8 * 8) + prediction);
      done |= uint64_t(bytes[i]) << i % 8 * 8;
    }
    if (uint32_t(word) <= words) row[word - 1] = done;
  }
}

/// Undoes the filters along a diagonal wavefront. It may start afresh at any row that needs nothing from
/// above, and does so once in a band at most.
struct PngWavefront : BlockLanes<256> {
  static constexpr uint32_t kBandRows = 128;

  WARPIX_HD static void run(const PngPicture picture, uint32_t band) {
    const auto freshRowFrom = [&](uint32_t y, uint32_t end) {
      while (y != 0 && y < end && picture.filters[y] > 1) ++y;
      return y;
    };
    const uint32_t bandEnd = minOf((band + 1) * kBandRows, picture.rows());
    const uint32_t top = freshRowFrom(band * kBandRows, bandEnd);
    if (top == bandEnd) return;
    const uint32_t rows = freshRowFrom(bandEnd, picture.rows()) - top;
    const int pixelBytes = picture.stored.shape.pixelBytes();
    if (pixelBytes == 1) sweep<1>(picture, top, rows);
    if (pixelBytes == 2) sweep<2>(picture, top, rows);
    if (pixelBytes == 3) sweep<3>(picture, top, rows);
    if (pixelBytes == 4) sweep<4>(picture, top, rows);
    if (pixelBytes == 6) sweep<6>(picture, top, rows);
    if (pixelBytes == 8) sweep<8>(picture, top, rows);
  }

 private:
  template <int kPixelBytes>
  WARPIX_HD static void sweep(const PngPicture& picture, uint32_t top, uint32_t rows) {
    const uint32_t cells = picture.rowCells();
    for (uint32_t diagonal = 0; diagonal < rows + cells - 1; ++diagonal) {
      const uint32_t first = diagonal < cells ? 0 : diagonal - cells + 1;
      shareOut(minOf(diagonal + 1, rows) - first, [&](uint32_t i) {
        unfilterCell<kPixelBytes>(picture, top + first + i, diagonal - first - i);
      });
    }
  }
};

/// Takes one stored pixel to the target. False for an index that is not in the palette.
WARPIX_HD bool placePngPixel(const PngPicture& picture, uint32_t index) {
  const ImageShape& shape = picture.stored.shape;
  int x = int(index % uint32_t(shape.width));
  int y = int(index / uint32_t(shape.width));
  const int storedBytes = shape.pixelBytes();
  const int targetBytes = picture.target.shape.pixelBytes();
  uint64_t pixel = 0;
  for (int i = 0; i < storedBytes; ++i)
    pixel |= uint64_t(picture.stored.row(y)[x * storedBytes + i]) << 8 * i;
  if (picture.paletteSize != 0) {
    if (pixel >= picture.paletteSize) return false;
    if (targetBytes > 1) pixel = picture.palette[pixel];
  } else if (targetBytes > storedBytes && pixel != picture.key) {
    pixel |= ~uint64_t(0) << 8 * storedBytes;
  }
  const int turn = picture.orientation;
  if (turn == 2 || turn == 3 || turn == 7 || turn == 8) x = shape.width - 1 - x;
  if (turn == 3 || turn == 4 || turn == 6 || turn == 7) y = shape.height - 1 - y;
  uint8_t* to = picture.target.row(turn >= 5 ? x : y) + (turn >= 5 ? y : x) * targetBytes;
  for (int i = 0; i < targetBytes; ++i) to[i] = uint8_t(pixel >> 8 * i);
  return true;
}

}  // namespace warpix
