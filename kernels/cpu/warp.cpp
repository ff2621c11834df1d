// Each tile gathers its taps from one block of memory that needs no bounds checks: the source itself, or
// near an edge a small copy with the border applied.
#include "kernels/math/warp.hpp"

#include "core/thread_pool.hpp"
#include "kernels/cpu/warp_tile.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

#include "kernels/math/warp_formulas.inl"

constexpr int kTileWidth = 64;
constexpr int kTileHeight = 32;

/// Memory that holds a tile's footprint.
struct Block {
  const uint8_t* pixels;
  int stride;
  int pixelBytes;
  /// The source position whose first tap is at `pixels`.
  int left;
  int top;
};

/// For one row of a tile: each pixel's first tap in the block, and its fractions of kPositionBits bits.
/// Entries past the tile's width repeat the last pixel.
struct RowTaps {
  alignas(64) int32_t offset[kTileWidth];
  alignas(64) int32_t fractionX[kTileWidth];
  alignas(64) int32_t fractionY[kTileWidth];
};

/// Adds 64-bit positions as two 32-bit halves, which doubles the lanes.
class FixedRows {
 public:
  FixedRows(const WarpKernel& kernel, const WarpTile& tile) : kernel_(kernel), x_(tile.x) {
    for (int axis = 0; axis < 2; ++axis) {
      for (int i = 0; i < kTileWidth; ++i) {
        const int64_t step = kernel.fixed[3 * axis] * minOf(i, tile.width - 1);
        low_[axis][i] = uint32_t(step);
        high_[axis][i] = int32_t(step >> 32);
      }
    }
  }

  void locate(int y, const Block block, RowTaps& HWY_RESTRICT taps) const {
    const Position start = fixedPosition(kernel_, x_, y);
    for (int i = 0; i < kTileWidth; ++i) {
      const uint32_t lowX = low_[0][i] + uint32_t(start.x);
      const uint32_t lowY = low_[1][i] + uint32_t(start.y);
      const int column = high_[0][i] + (start.column() - block.left) + int(lowX < uint32_t(start.x));
      const int row = high_[1][i] + (start.row() - block.top) + int(lowY < uint32_t(start.y));
      taps.offset[i] = row * block.stride + column * block.pixelBytes;
      taps.fractionX[i] = int32_t(lowX >> (32 - kPositionBits));
      taps.fractionY[i] = int32_t(lowY >> (32 - kPositionBits));
    }
  }

 private:
  const WarpKernel& kernel_;
  int x_;
  alignas(64) uint32_t low_[2][kTileWidth];
  alignas(64) int32_t high_[2][kTileWidth];
};

void locateProjectedRow(const WarpKernel& kernel, const WarpTile& tile, int y, const Block block,
                        RowTaps& taps) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<int32_t, decltype(doubles)> ints;
  constexpr double kOne = 1 << kPositionBits;
  const auto steps = hn::Iota(doubles, tile.x);
  const auto last = hn::Set(doubles, tile.x + tile.width - 1);
  for (int i = 0; i < kTileWidth; i += int(hn::Lanes(doubles))) {
    const auto point =
        HWY_NAMESPACE::project(kernel.inverse, hn::Min(steps + double(i), last), hn::Set(doubles, y));
    const auto column = hn::Floor(point.x);
    const auto row = hn::Floor(point.y);
    const auto offset = (row - double(block.top)) * double(block.stride) +
                        (column - double(block.left)) * double(block.pixelBytes);
    hn::StoreU(hn::DemoteTo(ints, offset), ints, taps.offset + i);
    hn::StoreU(hn::DemoteTo(ints, hn::Floor(point.x * kOne) - column * kOne), ints, taps.fractionX + i);
    hn::StoreU(hn::DemoteTo(ints, hn::Floor(point.y * kOne) - row * kOne), ints, taps.fractionY + i);
  }
}

/// The Window of warp_formulas.inl, for a vector of pixels: each row of taps as it lies in memory.
template <class T, int C, int N>
class GatheredWindow {
 public:
  HWY_INLINE GatheredWindow(const Block& block, Ints offsets) {
    WARPIX_UNROLL
    for (int row = 0; row < N; ++row) {
      const auto* first = reinterpret_cast<const int32_t*>(block.pixels + row * block.stride);
      WARPIX_UNROLL
      for (int word = 0; word < kWords; ++word)
        words_[row][word] = hn::GatherOffset(kInts, first + word, offsets);
    }
  }

  HWY_INLINE Floats value(int column, int row, int c) const {
    const int byte = (column * C + c) * int(sizeof(T));
    const Ints word = words_[row][byte / 4];
    if constexpr (std::is_same_v<T, float>) return hn::BitCast(kFloats, word);
    return hn::ConvertTo(kFloats, (word >> (byte % 4 * 8)) & int32_t(whiteOf(kSampleTypeOf<T>)));
  }

  HWY_INLINE Ints dot(int column, int row, int c, Ints weights, Ints sum) const {
    const int first = column * C + c;
    const int second = first + C;
    const Ints pairs = first / 4 == second / 4 ? pick(row, first / 4, first % 4, second % 4)
                                               : hn::Or(pick(row, first / 4, first % 4, kNoByte),
                                                        pick(row, second / 4, kNoByte, second % 4));
    const hn::ScalableTag<int16_t> shorts;
    Ints odd = hn::Zero(kInts);
    const Ints even = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(shorts, pairs),
                                                    hn::BitCast(shorts, weights), hn::Zero(kInts), odd);
    return sum + hn::RearrangeToOddPlusEven(even, odd);
  }

 private:
  static constexpr int kWords = divideRoundingUp<int>(N * C * sizeof(T), 4);
  static constexpr uint32_t kNoByte = 0x80;

  /// Two bytes of a word, as the halves of each lane.
  HWY_INLINE Ints pick(int row, int word, uint32_t low, uint32_t high) const {
    const uint32_t lane = low | kNoByte << 8 | high << 16 | kNoByte << 24;
    alignas(16) const uint32_t bytes[4] = {lane, lane + 0x040004, lane + 0x080008, lane + 0x0C000C};
    const hn::ScalableTag<uint32_t> words;
    return hn::TableLookupBytesOr0(words_[row][word], hn::BitCast(kInts, hn::LoadDup128(words, bytes)));
  }

  Ints words_[N][kWords];
};

/// Saturates.
template <class T>
HWY_INLINE auto narrowed(Ints bits) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::BitCast(kFloats, bits);
  } else {
    return hn::DemoteTo(hn::Rebind<T, decltype(kInts)>(), bits);
  }
}

template <class T, int C>
HWY_INLINE void storePixels(const Ints (&bits)[C], T* pixels) {
  const hn::Rebind<T, decltype(kInts)> samples;
  if constexpr (C == 1) {
    hn::StoreU(narrowed<T>(bits[0]), samples, pixels);
  } else if constexpr (C == 2) {
    hn::StoreInterleaved2(narrowed<T>(bits[0]), narrowed<T>(bits[1]), samples, pixels);
  } else if constexpr (C == 3) {
    hn::StoreInterleaved3(narrowed<T>(bits[0]), narrowed<T>(bits[1]), narrowed<T>(bits[2]), samples, pixels);
  } else {
    hn::StoreInterleaved4(narrowed<T>(bits[0]), narrowed<T>(bits[1]), narrowed<T>(bits[2]),
                          narrowed<T>(bits[3]), samples, pixels);
  }
}

/// Writes `count` pixels, rounded up to whole vectors.
template <class T, int C, int N>
void sampleRow(const Block block, const RowTaps& taps, int count, uint8_t* pixels) {
  if constexpr (N == 1) {
    constexpr size_t kPixelBytes = sizeof(T) * C;
    for (int i = 0; i < count; ++i)
      memcpy(pixels + i * kPixelBytes, block.pixels + taps.offset[i], kPixelBytes);
  } else {
    for (int i = 0; i < count; i += kLanes) {
      const GatheredWindow<T, C, N> window(block, hn::Load(kInts, taps.offset + i));
      const Ints tx = hn::Load(kInts, taps.fractionX + i);
      const Ints ty = hn::Load(kInts, taps.fractionY + i);
      Ints bits[C];
      if constexpr (blendsIntegers(kSampleTypeOf<T>, C)) {
        blendIntegers<N>(window, tx >> (kPositionBits - kWeightBits), ty >> (kPositionBits - kWeightBits),
                         bits);
      } else {
        constexpr float kStep = 1.0F / (1 << kPositionBits);
        Floats values[C];
        blendFloats<N>(window, hn::ConvertTo(kFloats, tx) * kStep, hn::ConvertTo(kFloats, ty) * kStep,
                       values);
        for (int c = 0; c < C; ++c) bits[c] = toSampleBits<T>(values[c]);
      }
      storePixels(bits, reinterpret_cast<T*>(pixels) + i * C);
    }
  }
}

using RowSampler = void (*)(Block, const RowTaps&, int, uint8_t*);

void sampleTile(const WarpKernel& kernel, const WarpTile& tile, const Block& block, RowSampler sampler) {
  const FixedRows fixedRows(kernel, tile);
  RowTaps taps;
  alignas(64) uint8_t ragged[kTileWidth * 16];
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    if (kernel.fixedPoint) {
      fixedRows.locate(y, block, taps);
    } else {
      locateProjectedRow(kernel, tile, y, block, taps);
    }
    uint8_t* pixels = kernel.target.row(y) + size_t(tile.x) * block.pixelBytes;
    const bool wholeVectors = tile.width % kLanes == 0;
    sampler(block, taps, tile.width, wholeVectors ? pixels : ragged);
    if (!wholeVectors) memcpy(pixels, ragged, size_t(tile.width) * block.pixelBytes);
  }
}

void warpTile(const WarpKernel& kernel, const WarpTile& tile, RowSampler sampler) {
  const Footprint footprint =
      tileFootprint(kernel, tile.x, tile.y, tile.x + tile.width - 1, tile.y + tile.height - 1);
  if (kernel.maxSamplesPerAxis > 1 || !footprint.bounded()) return warpTileByPixels(kernel, tile);
  if (showsOnlyFill(kernel, footprint)) return fillTile(kernel, tile);

  const ImageView& source = kernel.source;
  const int pixelBytes = source.shape.pixelBytes();
  const int before = tapsBefore(int(kernel.interpolation));
  Block block{nullptr, 0, pixelBytes, footprint.left + before, footprint.top + before};
  if (footprint.inside(source.shape) && footprint.height() * source.stride <= INT32_MAX) {
    block.pixels = source.row(footprint.top) + size_t(footprint.left) * pixelBytes;
    block.stride = int(source.stride);
    return sampleTile(kernel, tile, block, sampler);
  }
  constexpr int64_t kPatchBytes = 128 << 10;
  if (footprint.width() * footprint.height() > kPatchBytes / pixelBytes)
    return warpTileByPixels(kernel, tile);
  alignas(64) uint8_t patch[kPatchBytes + kBufferSlack];
  copyFootprint(kernel, footprint, patch);
  block.pixels = patch;
  block.stride = int(footprint.width()) * pixelBytes;
  sampleTile(kernel, tile, block, sampler);
}

}  // namespace

void warpRegion(const WarpKernel& kernel, const WarpTile& region) {
  RowSampler sampler = nullptr;
  withPixelType(kernel.source.shape, [&]<class T, int C>(T, std::integral_constant<int, C>) {
    withTapCount(kernel.interpolation, [&](auto taps) { sampler = sampleRow<T, C, taps>; });
  });
  for (int y = 0; y < region.height; y += kTileHeight) {
    for (int x = 0; x < region.width; x += kTileWidth) {
      const WarpTile tile{region.x + x, region.y + y, minOf(kTileWidth, region.width - x),
                          minOf(kTileHeight, region.height - y)};
      warpTile(kernel, tile, sampler);
    }
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(warpRegion);

void launch(const WarpKernel& kernel, ThreadPool& threads) {
  constexpr int kRegionWidth = 512;
  constexpr int kRegionHeight = 64;
  const ImageShape& shape = kernel.target.shape;
  const size_t columns = divideRoundingUp(shape.width, kRegionWidth);
  threads.forEach(columns * divideRoundingUp(shape.height, kRegionHeight), [&](size_t index) {
    const int x = int(index % columns) * kRegionWidth;
    const int y = int(index / columns) * kRegionHeight;
    const WarpTile region{x, y, minOf(kRegionWidth, shape.width - x), minOf(kRegionHeight, shape.height - y)};
    HWY_DYNAMIC_DISPATCH(warpRegion)(kernel, region);
  });
}

}  // namespace warpix
#endif
