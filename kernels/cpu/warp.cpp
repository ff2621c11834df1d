// Each tile gathers its taps from one block of memory that needs no bounds checks: the source itself, or
// near an edge a small copy with the border applied.
#include "kernels/math/warp.hpp"

#include "core/thread_pool.hpp"
#include "kernels/cpu/warp_tile.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// Adds 64-bit positions as two 32-bit halves, which doubles the lanes.
class FixedRows {
 public:
  FixedRows(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint)
      : kernel_(kernel),
        x_(tile.x),
        left_(footprint.left + tapsBefore(int(kernel.interpolation))),
        top_(footprint.top + tapsBefore(int(kernel.interpolation))) {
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
      const int column = high_[0][i] + (start.column() - left_) + int(lowX < uint32_t(start.x));
      const int row = high_[1][i] + (start.row() - top_) + int(lowY < uint32_t(start.y));
      taps.offset[i] = row * block.stride + column * block.pixelBytes;
      taps.fractionX[i] = int32_t(lowX >> (32 - kPositionBits));
      taps.fractionY[i] = int32_t(lowY >> (32 - kPositionBits));
    }
  }

 private:
  const WarpKernel& kernel_;
  int x_;
  /// The position whose first tap is the footprint's corner.
  int left_;
  int top_;
  alignas(64) uint32_t low_[2][kTileWidth];
  alignas(64) int32_t high_[2][kTileWidth];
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

/// A RowSampler.
template <class T, int C, int N>
void sampleRow(const Block block, const RowTaps& taps, int count, uint8_t* pixels) {
  if constexpr (N == 1) {
    constexpr size_t kPixelBytes = sizeof(T) * C;
    for (int i = 0; i < count; ++i)
      memcpy(pixels + i * kPixelBytes, block.pixels + taps.offset[i], kPixelBytes);
  } else {
    for (int i = 0; i < count; i += kLanes) {
      const GatheredWindow<T, C, N> window(block, taps.offset + i);
      Ints bits[C];
      if constexpr (blendsIntegers(kSampleTypeOf<T>, C)) {
        blendIntegers<N>(window, hn::Load(kInts, taps.fractionX + i) >> (kPositionBits - kWeightBits),
                         hn::Load(kInts, taps.fractionY + i) >> (kPositionBits - kWeightBits), bits);
      } else {
        Floats values[C];
        blendFloats<N>(window, fractionsAt(taps.fractionX + i), fractionsAt(taps.fractionY + i), values);
        for (int c = 0; c < C; ++c) bits[c] = toSampleBits<T>(values[c]);
      }
      storePixels(bits, reinterpret_cast<T*>(pixels) + i * C);
    }
  }
}

void sampleTile(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint,
                const Block& block, RowSampler sampler) {
  const FixedRows fixedRows(kernel, tile, footprint);
  const ProjectedRows projectedRows(kernel, footprint);
  NextTile next(kernel, tile);
  RowTaps taps;
  alignas(64) uint8_t ragged[kTileWidth * kLargestPixelBytes];
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    next.prefetchPart();
    if (kernel.fixedPoint) {
      fixedRows.locate(y, block, taps);
    } else {
      projectedRows.locate(tile.x, 0, y, tile.width, block, taps);
    }
    uint8_t* pixels = kernel.target.row(y) + size_t(tile.x) * block.pixelBytes;
    const bool wholeVectors = tile.width % kLanes == 0;
    sampler(block, taps, tile.width, wholeVectors ? pixels : ragged);
    if (!wholeVectors) memcpy(pixels, ragged, size_t(tile.width) * block.pixelBytes);
  }
}

void warpTile(const WarpKernel& kernel, const WarpTile& tile, RowSampler sampler) {
  const Footprint footprint = footprintOf(kernel, tile);
  if (!footprint.bounded()) return warpTileByPixels(kernel, tile);
  if (showsOnlyFill(kernel, footprint)) return fillTile(kernel, tile);
  if (maxOf(footprint.width(), footprint.height()) >= ProjectedRows::kSideLimit)
    return warpTileByPixels(kernel, tile);
  if (kernel.maxSamplesPerAxis > 1) return averageTile(kernel, tile, footprint, sampler);
  if (const std::optional<Block> block = blockInSource(kernel.source, footprint))
    return sampleTile(kernel, tile, footprint, *block, sampler);
  if (!fitsPatch(kernel, footprint)) return warpTileByPixels(kernel, tile);
  alignas(64) uint8_t patch[kPatchBytes + kBufferSlack];
  sampleTile(kernel, tile, footprint, copyFootprint(kernel, footprint, patch), sampler);
}

}  // namespace

void warpRegion(const WarpKernel& kernel, const WarpTile& region) {
  RowSampler sampler = nullptr;
  withPixelType(kernel.source.shape, [&]<class T, int C>(T, std::integral_constant<int, C>) {
    withTapCount(kernel.interpolation, [&](auto taps) { sampler = sampleRow<T, C, taps>; });
  });
  for (int y = 0; y < region.height; y += WarpTile::kMaxHeight) {
    for (int x = 0; x < region.width; x += kTileWidth) {
      const WarpTile tile{region.x + x, region.y + y, minOf(kTileWidth, region.width - x),
                          minOf(WarpTile::kMaxHeight, region.height - y)};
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
