// What a block of the magnitude kernels does with its tile. The benchmark also runs it on global memory.
#pragma once

#include "kernels/common/tile.cuh"
#include "kernels/filters/runs.cuh"

namespace warpix {

/// A thread makes this many adjacent pixels of a row, and a warp makes the whole row of a tile.
constexpr int kRunPixels = kGroupSamples;
constexpr int kMagnitudeTileWidth = 32 * kRunPixels;
/// A block has this many warps.
constexpr int kMagnitudeStrips = 4;
/// Floats get fewer rows, so that four channels of them fit a block's 48 KB of shared memory.
template <class T>
constexpr int kMagnitudeTileHeight = (sizeof(T) == 4 ? 4 : 6) * kMagnitudeStrips;

/// Each warp walks down a strip of the tile, and keeps the two rows above in registers.
template <class T, int kChannels, int kAxes>
__device__ __forceinline__ void magnitudeOfTile(const MagnitudeKernel& kernel, const Tile<T>& tile,
                                                int2 origin) {
  constexpr int kStripRows = kMagnitudeTileHeight<T> / kMagnitudeStrips;
  constexpr int kColours = kChannels < 3 ? 1 : 3;
  constexpr int kSamples = kRunPixels * kChannels;
  const DifferenceSource& source = kernel.source;
  const int column = int(threadIdx.x) * kRunPixels;
  const int x = origin.x + column;
  if (x >= source.page.shape.width) return;
  const int firstRow = int(threadIdx.y) * kStripRows;
  const int endRow = minOf(firstRow + kStripRows, source.page.shape.height - origin.y);

  Run<kSamples, true> above(tile.pixel(column, firstRow - 1));
  Run<kSamples, true> middle(tile.pixel(column, firstRow));
#pragma unroll 1
  for (int row = firstRow; row < endRow; ++row) {
    const int y = origin.y + row;
    const Run<kSamples, true> below(tile.pixel(column, row + 1));
    float dz[kSamples];
    if constexpr (kAxes == 3) {
      // No sample of the pages on either side is read twice, so they need no tile.
      const Run<kSamples, false> before(source.before.row<T>(y) + size_t(x) * kChannels);
      const Run<kSamples, false> after(source.after.row<T>(y) + size_t(x) * kChannels);
#pragma unroll
      for (int i = 0; i < kSamples; ++i) dz[i] = differenceOf(before[i], after[i], source.factorZ());
    }
    float lengths[kRunPixels];
#pragma unroll
    for (int pixel = 0; pixel < kRunPixels; ++pixel) {
      float parts[kColours * kAxes];
#pragma unroll
      for (int c = 0; c < kColours; ++c) {
        const int i = pixel * kChannels + c;
        parts[c * kAxes] =
            differenceOf(middle[i - kChannels], middle[i + kChannels], source.factorX(x + pixel));
        parts[c * kAxes + 1] = differenceOf(above[i], below[i], source.factorY(y));
        if constexpr (kAxes == 3) parts[c * kAxes + 2] = dz[i];
      }
      lengths[pixel] = lengthOf<kColours * kAxes, kColours>(parts, std::is_same_v<T, float>);
    }
    storeGroup<kRunPixels>(kernel.target, y, x, lengths);
    above = middle;
    middle = below;
  }
}

/// The tile has one row for each warp.
template <class T, int kChannels>
__device__ __forceinline__ void fieldLengthOfTile(const FieldLengthKernel& kernel, const Tile<T>& tile,
                                                  int2 origin) {
  const int column = int(threadIdx.x) * kRunPixels;
  const int x = origin.x + column;
  const int y = origin.y + int(threadIdx.y);
  if (x >= kernel.source.shape.width || y >= kernel.source.shape.height) return;
  const Run<kRunPixels * kChannels, false> run(tile.pixel(column, int(threadIdx.y)));
  float lengths[kRunPixels];
#pragma unroll
  for (int i = 0; i < kRunPixels; ++i)
    lengths[i] = lengthOf<kChannels, 1>(&run[i * kChannels], std::is_same_v<T, float>);
  storeGroup<kRunPixels>(kernel.target, y, x, lengths);
}

}  // namespace warpix
