// The cooperative loader of the stencils: a block copies a tile and its halo from global to shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/math/border.hpp"
#include "kernels/math/image_view.hpp"

namespace warpix {

/// The loader moves aligned chunks of this many bytes, so a tile's shared memory must be aligned to it.
constexpr int kTileChunkBytes = int(kRowAlignment);

/// A tile and the halo on each side of it, in pixels. `{width, halo}` alone is a 1-D tile.
struct TileLayout {
  int width;
  int haloX = 0;
  int height = 1;
  int haloY = 0;

  WARPIX_HD constexpr int rows() const { return height + 2 * haloY; }

  /// Bytes from row to row in shared memory, where each sample keeps its place within its chunk.
  WARPIX_HD constexpr int pitch(int pixelBytes) const {
    const bool tilesStartChunks = width * pixelBytes % kTileChunkBytes == 0;
    const int before = tilesStartChunks ? roundUpTo(haloX * pixelBytes, kTileChunkBytes)
                                        : haloX * pixelBytes + kTileChunkBytes - 1;
    return roundUpTo(before + (width + haloX) * pixelBytes, kTileChunkBytes);
  }

  /// The shared memory that the loader needs.
  WARPIX_HD constexpr int bytes(int pixelBytes) const { return rows() * pitch(pixelBytes); }
};

/// A loaded tile. Its top-left pixel is (0, 0), so the halo starts at negative coordinates.
template <class T>
struct Tile {
  const uint8_t* corner;
  int pitch;
  int channels;

  __device__ const T* pixel(int x, int y) const {
    return reinterpret_cast<const T*>(corner + y * pitch) + x * channels;
  }
};

/// Every thread of a block of any shape calls this, and on return every cell of the tile and its halo is set.
/// Cells outside the image follow `border`, with a fill of 0. `origin.x` is a multiple of `layout.width`.
/// `channels` is the image's; as a constant, like `layout`, it turns the divisions here into multiplications.
template <class T>
__device__ __forceinline__ Tile<T> copyTileToShared(void* shared, TileLayout layout, const ImageView& image,
                                                    int channels, int2 origin, Border border) {
  const int thread = int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
  const int threads = int(blockDim.x * blockDim.y * blockDim.z);
  const int pixelBytes = channels * int(sizeof(T));
  const int pitch = layout.pitch(pixelBytes);
  const int left = origin.x - layout.haloX;
  const int top = origin.y - layout.haloY;
  constexpr int64_t kChunkMask = kTileChunkBytes - 1;
  // Offsets in bytes from the start of a row of the image.
  const int64_t leftByte = int64_t(left) * pixelBytes;
  const int64_t firstChunk = leftByte & ~kChunkMask;
  const int64_t wholeChunksEnd = int64_t(image.shape.width) * pixelBytes & ~kChunkMask;
  uint8_t* const chunks = static_cast<uint8_t*>(shared);
  uint8_t* const cells = chunks + int(leftByte - firstChunk);

  // Chunks that lie wholly within a row. From sm_80 on they are all in flight at once, past the registers.
  const int chunksPerRow = pitch / kTileChunkBytes;
  for (int i = thread; i < layout.rows() * chunksPerRow; i += threads) {
    const int64_t byte = firstChunk + i % chunksPerRow * kTileChunkBytes;
    if (byte < 0 || byte >= wholeChunksEnd) continue;
    const int y = borderIndex(top + i / chunksPerRow, image.shape.height, border);
    if (y < 0) {
      reinterpret_cast<uint4*>(chunks)[i] = {};
    } else {
      __pipeline_memcpy_async(chunks + i * kTileChunkBytes, image.row(y) + byte, kTileChunkBytes);
    }
  }
  __pipeline_commit();

  // What that leaves, sample by sample: only tiles at the left and right edges have any.
  const int rowSamples = (layout.width + 2 * layout.haloX) * channels;
  const auto samplesBefore = [&](int64_t byte) {
    return int(clampTo<int64_t>((byte - leftByte) / int(sizeof(T)), 0, rowSamples));
  };
  const int copiedBegin = samplesBefore(0);
  const int copied = samplesBefore(wholeChunksEnd) - copiedBegin;
  const int rest = rowSamples - copied;
  for (int i = thread; i < layout.rows() * rest; i += threads) {
    const int row = i % layout.rows();
    const int nth = i / layout.rows();
    const int sample = nth < copiedBegin ? nth : nth + copied;
    const int x = borderIndex(left + sample / channels, image.shape.width, border);
    const int y = borderIndex(top + row, image.shape.height, border);
    reinterpret_cast<T*>(cells + row * pitch)[sample] =
        x < 0 || y < 0 ? T(0) : image.row<T>(y)[size_t(x) * channels + sample % channels];
  }

  __pipeline_wait_prior(0);
  __syncthreads();
  return {cells + layout.haloY * pitch + layout.haloX * pixelBytes, pitch, channels};
}

/// "Copy global to shared, 2-D, three channels": the loader for RGB images and (gx, gy, gz) fields.
template <class T>
__device__ __forceinline__ Tile<T> cpyG2S2D3ch(void* shared, TileLayout layout, const ImageView& image,
                                               int2 origin, Border border) {
  return copyTileToShared<T>(shared, layout, image, 3, origin, border);
}

}  // namespace warpix
