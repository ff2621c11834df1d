// Copying a patch into shared memory, with the border applied. A thread keeps to one column, so that it works
// out its place once, and has several rows in flight.
#pragma once

#include "kernels/common/registers.cuh"
#include "kernels/warp/warp_patch.cuh"
#include "kernels/warp/warp_texel.cuh"

namespace warpix {

/// The block's dynamic shared memory, by the byte. Its address takes several instructions to work out, so it
/// is kept in a register.
class SharedBytes {
 public:
  __device__ __forceinline__ SharedBytes() {
    extern __shared__ uint4 chunks[];
    address_ = opaque(unsigned(__cvta_generic_to_shared(chunks)));
  }

  __device__ __forceinline__ SharedBytes operator+(int bytes) const { return SharedBytes(address_ + bytes); }

  template <class T>
  __device__ __forceinline__ T* as() const {
    return static_cast<T*>(__cvta_shared_to_generic(address_));
  }

 private:
  __device__ __forceinline__ explicit SharedBytes(unsigned address) : address_(address) {}

  unsigned address_;
};

template <class T, int C>
class StagedPatch {
 public:
  __device__ __forceinline__ StagedPatch(const WarpKernel& kernel, const Patch& patch)
      : kernel_(kernel), patch_(patch), pitch_(opaque(patch.pitch() * kChunkBytes)) {}

  /// The whole block calls it, and then has to wait at a barrier.
  __device__ __forceinline__ void stage() const {
    const int right = patch_.left + patch_.columns * kChunkTexels;
    const bool inside =
        isCopied(patch_.left, patch_.top) && isCopied(right - 1, patch_.top + patch_.rows - 1);
    const bool constant = kernel_.border == Border::Constant;
    const int across = minOf(patch_.columns, kTileThreads);
    // The halves keep the quotients clear of whole numbers, so an approximate division floors correctly.
    const float share = __fdividef(1, float(across));
    const int rowStep = int((kTileThreads + 0.5F) * share);
    const int firstRow = int((float(threadIdx.x) + 0.5F) * share);
    const int firstColumn = firstRow < rowStep ? int(threadIdx.x) - firstRow * across : patch_.columns;
#pragma unroll 1
    for (int column = firstColumn; column < patch_.columns; column += kTileThreads) {
      copyChunks(column, firstRow, rowStep);
      if (!inside && constant) fillChunks(column, firstRow, rowStep);
    }
    if (inside) return;
    copyTexels(constant ? maxOf(patch_.left, copiedWidth()) : patch_.left,
               constant ? minOf(right, roundUpTo(kernel_.source.shape.width, kChunkTexels)) : right);
  }

  /// The taps around a position, whose first lies at `column` and `row` of the patch.
  template <int N>
  __device__ __forceinline__ TexelWindow<T, C, N> window(int column, int row) const {
    const SharedBytes first = at(column, row);
    TexelWindow<T, C, N> window;
#pragma unroll
    for (int i = 0; i < N * N; ++i) window.taps[i / N][i % N] = (first + i / N * pitch_).as<Pixel>()[i % N];
    return window;
  }

 private:
  using Pixel = Texel<T, C>;
  static constexpr int kChunkTexels = kChunkBytes / sizeof(Pixel);
  static constexpr int kRowsInFlight = 4;

  __device__ __forceinline__ SharedBytes at(int column, int row) const {
    return memory_ + row * pitch_ + column * int(sizeof(Pixel));
  }

  /// The part of the source that is whole chunks.
  __device__ int copiedWidth() const { return kernel_.source.shape.width & -kChunkTexels; }
  __device__ bool isCopied(int x, int y) const {
    return (unsigned(x) < unsigned(copiedWidth())) & (unsigned(y) < unsigned(kernel_.source.shape.height));
  }

  /// A chunk of three channels takes 12 bytes of the source.
  static __device__ uint4 loadChunk(const uint8_t* pixel) {
    if constexpr (C != 3) return __ldg(reinterpret_cast<const uint4*>(pixel));
    const auto* words = reinterpret_cast<const unsigned*>(pixel);
    return {__ldg(words), __ldg(words + 1), __ldg(words + 2), 0};
  }

  static __device__ uint4 padded(uint4 loaded) {
    const auto [a, b, c, d] = loaded;
    if (C == 3 && sizeof(T) == 1) return {a, __funnelshift_r(a, b, 24), __funnelshift_r(b, c, 16), c >> 8};
    if (C == 3 && sizeof(T) == 2) return {a, b, __funnelshift_r(b, c, 16), c >> 16};
    return loaded;
  }

  __device__ __forceinline__ void copyChunks(int column, int firstRow, int rowStep) const {
    const ImageView& source = kernel_.source;
    const int x = patch_.left + column * kChunkTexels;
    if (!isCopied(x, 0)) return;
    const int top = maxOf(patch_.top, 0) + firstRow;
    const int bottom = minOf(patch_.top + patch_.rows, source.shape.height);
    const uint8_t* from = source.row(top) + size_t(x) * (sizeof(T) * C);
    const size_t fromStep = opaque(rowStep * source.stride);
    SharedBytes to = at(column * kChunkTexels, minOf(top - patch_.top, patch_.rows));
#pragma unroll 1
    for (int rows = bottom - top; rows > 0; rows -= kRowsInFlight * rowStep) {
      uint4 loaded[kRowsInFlight] = {};
#pragma unroll
      for (int i = 0; i < kRowsInFlight; ++i, from = opaque(from + fromStep)) {
        if (i * rowStep < rows) loaded[i] = loadChunk(from);
      }
#pragma unroll
      for (int i = 0; i < kRowsInFlight; ++i, to = to + rowStep * pitch_) {
        if (i * rowStep < rows) *to.as<uint4>() = padded(loaded[i]);
      }
    }
  }

  /// The chunks that are not copied, except in the column that straddles the right edge.
  __device__ __forceinline__ void fillChunks(int column, int firstRow, int rowStep) const {
    const int x = patch_.left + column * kChunkTexels;
    if (x == copiedWidth() && x != kernel_.source.shape.width) return;
    struct {
      Pixel texels[kChunkTexels];
    } fill;
#pragma unroll
    for (Pixel& texel : fill.texels) texel = fillTexel<T, C>(kernel_);
#pragma unroll 1
    for (int row = firstRow; row < patch_.rows; row += rowStep) {
      if (!isCopied(x, patch_.top + row))
        *at(x - patch_.left, row).template as<uint4>() = bitCast<uint4>(fill);
    }
  }

  /// The texels from source column `left` up to `right` that are not copied as chunks. A warp takes a strip
  /// at a time, with a lane for each of its columns, and the first lanes also look up its rows.
  __device__ __forceinline__ void copyTexels(int left, int right) const {
    constexpr int kStripRows = 4;
    const ImageView& source = kernel_.source;
    const int lane = int(threadIdx.x % kWarpLanes);
    const int bottom = patch_.top + patch_.rows;
    Pixel fill = fillTexel<T, C>(kernel_);
    for (auto& word : fill.words) word = opaque<unsigned>(word);
#pragma unroll 1
    for (int x = left + lane; x - lane < right; x += kWarpLanes) {
      const int column = borderIndex(x, source.shape.width, kernel_.border);
#pragma unroll 1
      for (int top = patch_.top + int(threadIdx.x / kWarpLanes) * kStripRows; top < bottom;
           top += kTileThreads / kWarpLanes * kStripRows) {
        if (__all_sync(~0U, x >= right || (isCopied(x, top) && isCopied(x, top + kStripRows - 1)))) continue;
        const int ownRow = borderIndex(top + lane % kStripRows, source.shape.height, kernel_.border);
        Pixel texels[kStripRows];
#pragma unroll
        for (int i = 0; i < kStripRows; ++i) {
          const int row = __shfl_sync(~0U, ownRow, i);
          const Pixel nearest = Pixel::of(source.row<T>(maxOf(row, 0)) + size_t(maxOf(column, 0)) * C);
          texels[i] = (column | row) < 0 ? fill : nearest;
        }
#pragma unroll
        for (int i = 0; i < kStripRows; ++i) {
          if ((x < right) & (top + i < bottom) & !isCopied(x, top + i))
            *at(x - patch_.left, top + i - patch_.top).template as<Pixel>() = texels[i];
        }
      }
    }
  }

  const WarpKernel& kernel_;
  Patch patch_;
  /// In bytes.
  int pitch_;
  SharedBytes memory_;
};

}  // namespace warpix
