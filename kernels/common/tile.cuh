// The cooperative loader of the stencils: a block copies a tile and its halo from global to shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/common/border.hpp"
#include "kernels/common/image_view.hpp"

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

/// One thread's share of the copy. Its offsets are in bytes from the start of a row of the image.
template <class T>
class TileCopy {
 public:
  __device__ __forceinline__ TileCopy(void* shared, TileLayout layout, const ImageView& image, int channels,
                                      int2 origin)
      : chunks_(static_cast<uint8_t*>(shared)),
        layout_(layout),
        image_(image),
        channels_(channels),
        left_(origin.x - layout.haloX),
        top_(origin.y - layout.haloY) {}

  /// Whether every chunk of the tile lies within the image, as for all but the outermost tiles.
  __device__ __forceinline__ bool inside() const {
    return left_ >= 0 && top_ >= 0 && firstChunk() + pitch() <= wholeChunksEnd() &&
           top_ + layout_.rows() <= image_.shape.height;
  }

  __device__ __forceinline__ void copyAllChunks() const {
    const uint8_t* first = image_.row(top_) + firstChunk();
#pragma unroll 1
    for (unsigned i = thread(); i < layout_.rows() * chunksPerRow(); i += threads()) {
      copyChunk(i, first + i / chunksPerRow() * image_.stride + i % chunksPerRow() * kTileChunkBytes);
    }
  }

  /// The chunks that lie wholly within a row, from the rows that the border chooses.
  __device__ __forceinline__ void copyWholeChunks(Border border) const {
#pragma unroll 1
    for (unsigned i = thread(); i < layout_.rows() * chunksPerRow(); i += threads()) {
      const int64_t byte = firstChunk() + i % chunksPerRow() * kTileChunkBytes;
      if (byte < 0 || byte >= wholeChunksEnd()) continue;
      const int y = borderIndex(top_ + int(i / chunksPerRow()), image_.shape.height, border);
      if (y < 0) {
        reinterpret_cast<uint4*>(chunks_)[i] = {};
      } else {
        copyChunk(i, image_.row(y) + byte);
      }
    }
  }

  /// The cells that copyWholeChunks leaves at the left and right edges, sample by sample.
  __device__ __forceinline__ void copyOtherCells(Border border) const {
    const int rowSamples = (layout_.width + 2 * layout_.haloX) * channels_;
    const auto samplesBefore = [&](int64_t byte) {
      return int(clampTo<int64_t>((byte - leftByte()) / int(sizeof(T)), 0, rowSamples));
    };
    const int copiedBegin = samplesBefore(0);
    const int copied = samplesBefore(wholeChunksEnd()) - copiedBegin;
#pragma unroll 1
    for (int i = int(thread()); i < layout_.rows() * (rowSamples - copied); i += int(threads())) {
      const int row = i % layout_.rows();
      const int nth = i / layout_.rows();
      const int sample = nth < copiedBegin ? nth : nth + copied;
      const int x = borderIndex(left_ + sample / channels_, image_.shape.width, border);
      const int y = borderIndex(top_ + row, image_.shape.height, border);
      reinterpret_cast<T*>(firstCell() + row * pitch())[sample] =
          x < 0 || y < 0 ? T(0) : image_.row<T>(y)[size_t(x) * channels_ + sample % channels_];
    }
  }

  __device__ __forceinline__ Tile<T> tile() const {
    return {firstCell() + layout_.haloY * pitch() + layout_.haloX * pixelBytes(), pitch(), channels_};
  }

 private:
  static constexpr int64_t kChunkMask = kTileChunkBytes - 1;

  __device__ static unsigned thread() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  __device__ static unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ int pixelBytes() const { return channels_ * int(sizeof(T)); }
  __device__ int pitch() const { return layout_.pitch(pixelBytes()); }
  __device__ unsigned chunksPerRow() const { return pitch() / kTileChunkBytes; }
  __device__ int64_t leftByte() const { return int64_t(left_) * pixelBytes(); }
  __device__ int64_t firstChunk() const { return leftByte() & ~kChunkMask; }
  __device__ int64_t wholeChunksEnd() const { return int64_t(image_.shape.rowBytes()) & ~kChunkMask; }
  __device__ uint8_t* firstCell() const { return chunks_ + int(leftByte() & kChunkMask); }

  /// From sm_80 on, all of a thread's chunks are in flight at once and bypass its registers.
  __device__ void copyChunk(unsigned index, const uint8_t* from) const {
    __pipeline_memcpy_async(chunks_ + index * kTileChunkBytes, from, kTileChunkBytes);
  }

  uint8_t* chunks_;
  TileLayout layout_;
  const ImageView& image_;
  int channels_;
  int left_;
  int top_;
};

/// Every thread of a block of any shape calls this, and on return every cell of the tile and its halo is set.
/// Cells outside the image follow `border`, with a fill of 0. `origin.x` is a multiple of `layout.width`.
/// `channels` is the image's; as a constant, like `layout`, it turns the divisions into multiplications.
template <class T>
__device__ __forceinline__ Tile<T> copyTileToShared(void* shared, TileLayout layout, const ImageView& image,
                                                    int channels, int2 origin, Border border) {
  const TileCopy<T> copy(shared, layout, image, channels, origin);
  if (copy.inside()) {
    copy.copyAllChunks();
  } else {
    copy.copyWholeChunks(border);
    copy.copyOtherCells(border);
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  return copy.tile();
}

/// "Copy global to shared, 2-D, three channels": the loader for RGB images and (gx, gy, gz) fields.
template <class T>
__device__ __forceinline__ Tile<T> cpyG2S2D3ch(void* shared, TileLayout layout, const ImageView& image,
                                               int2 origin, Border border) {
  return copyTileToShared<T>(shared, layout, image, 3, origin, border);
}

}  // namespace warpix
