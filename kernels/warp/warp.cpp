// Each tile gathers its taps from one block of memory that needs no bounds checks: the source itself, or
// near an edge a small copy with the border applied.
#include "kernels/warp/warp.hpp"

#include "core/thread_pool.hpp"
#include "kernels/warp/warp_tile.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/warp/warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// A row's positions are its start plus steps that all rows share. Only the fractions are added for each
/// pixel, and a carry moves its offset on.
class FixedRows {
 public:
  FixedRows(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint, const Block& block)
      : kernel_(kernel), x_(tile.x), stride_(block.stride), pixelBytes_(block.pixelBytes) {
    left_ = footprint.left + tapsBefore(int(kernel.interpolation));
    top_ = footprint.top + tapsBefore(int(kernel.interpolation));
    Position step{};
    for (int i = 0; i < kTileWidth; ++i) {
      fractionX_[i] = uint32_t(step.x);
      fractionY_[i] = uint32_t(step.y);
      offset_[i] = step.row() * stride_ + step.column() * pixelBytes_;
      if (i + 1 < tile.width) step = {step.x + kernel.fixed[0], step.y + kernel.fixed[3]};
    }
  }

  void locate(int y, RowTaps& HWY_RESTRICT taps) const {
    const Position start = fixedPosition(kernel_, x_, y);
    const int first = (start.row() - top_) * stride_ + (start.column() - left_) * pixelBytes_;
    const int stride = stride_;
    const int pixelBytes = pixelBytes_;
    for (int i = 0; i < kTileWidth; ++i) {
      const uint32_t lowX = fractionX_[i] + uint32_t(start.x);
      const uint32_t lowY = fractionY_[i] + uint32_t(start.y);
      taps.offset[i] = first + offset_[i] + (lowX < uint32_t(start.x) ? pixelBytes : 0) +
                       (lowY < uint32_t(start.y) ? stride : 0);
      taps.fractionX[i] = int32_t(lowX >> (32 - kPositionBits));
      taps.fractionY[i] = int32_t(lowY >> (32 - kPositionBits));
    }
  }

 private:
  const WarpKernel& kernel_;
  int x_;
  int stride_;
  int pixelBytes_;
  /// The position whose first tap is the footprint's corner.
  int left_;
  int top_;
  alignas(64) uint32_t fractionX_[kTileWidth];
  alignas(64) uint32_t fractionY_[kTileWidth];
  alignas(64) int32_t offset_[kTileWidth];
};

template <class T>
HWY_INLINE auto narrowed(Ints bits) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::BitCast(kFloats, bits);
  } else {
    return hn::DemoteTo(hn::Rebind<T, decltype(kInts)>(), bits);
  }
}

/// The first three bytes of each lane, packed together.
HWY_INLINE void storeTriples(Ints words, uint8_t* pixels) {
  alignas(16) static constexpr uint8_t kTripleBytes[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
  alignas(64) static constexpr int32_t kWords[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
  const hn::ScalableTag<uint8_t> bytes;
  const Ints blocks = hn::BitCast(kInts, hn::TableLookupBytes(words, hn::LoadDup128(bytes, kTripleBytes)));
  const auto order = hn::IndicesFromVec(kInts, hn::Load(kInts, kWords) & (kLanes - 1));
  const auto closed = hn::BitCast(bytes, hn::TableLookupLanes(blocks, order));
  const hn::Half<decltype(bytes)> half;
  const hn::Half<decltype(half)> quarter;
  hn::StoreU(hn::LowerHalf(half, closed), half, pixels);
  hn::StoreU(hn::LowerHalf(quarter, hn::UpperHalf(half, closed)), quarter, pixels + 2 * kLanes);
}

/// The values are within the type's range.
template <class T, int C>
HWY_INLINE void storePixels(const Ints (&bits)[C], T* pixels) {
  const hn::Rebind<T, decltype(kInts)> samples;
  if constexpr (sizeof(T) == 1 && C >= 3) {
    const Ints colour = bits[0] | bits[1] << 8 | bits[2] << 16;
    if constexpr (C == 3) storeTriples(colour, pixels);
    if constexpr (C == 4) hn::StoreU(colour | bits[3] << 24, kInts, reinterpret_cast<int32_t*>(pixels));
  } else if constexpr (C == 1) {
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
        for (int c = 0; N == 4 && c < C; ++c)
          bits[c] = hn::Min(hn::Max(bits[c], hn::Zero(kInts)), hn::Set(kInts, 255));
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
  const FixedRows fixedRows(kernel, tile, footprint, block);
  const ProjectedRows projectedRows(kernel, footprint);
  NextTile next(kernel, tile);
  RowTaps taps;
  alignas(64) uint8_t ragged[kTileWidth * kLargestPixelBytes];
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    next.prefetchPart();
    if (kernel.fixedPoint) {
      fixedRows.locate(y, taps);
    } else {
      projectedRows.locate(tile.x, 0, y, tile.width, block, taps);
    }
    uint8_t* pixels = kernel.target.row(y) + size_t(tile.x) * block.pixelBytes;
    const bool wholeVectors = tile.width % kLanes == 0;
    sampler(block, taps, tile.width, wholeVectors ? pixels : ragged);
    if (!wholeVectors) memcpy(pixels, ragged, size_t(tile.width) * block.pixelBytes);
  }
}

/// `block` is the footprint's place in the source, if it has one.
HWY_NOINLINE void warpFootprint(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint,
                                std::optional<Block> block, RowSampler sampler) {
  alignas(64) uint8_t patch[kPatchBytes + kBufferSlack];
  if (!block && fitsPatch(kernel, footprint)) block = copyFootprint(kernel, footprint, patch);
  if (kernel.maxSamplesPerAxis > 1) return averageTile(kernel, tile, footprint, block, sampler);
  if (!block) return warpTileByPixels(kernel, tile);
  sampleTile(kernel, tile, footprint, *block, sampler);
}

void warpTile(const WarpKernel& kernel, const WarpTile& tile, RowSampler sampler) {
  const Footprint footprint = footprintOf(kernel, tile);
  if (!footprint.bounded()) return warpTileByPixels(kernel, tile);
  if (showsOnlyFill(kernel, footprint)) return fillTile(kernel, tile);
  if (fillFromCorner(kernel, tile, footprint)) return;
  if (maxOf(footprint.width(), footprint.height()) >= ProjectedRows::kSideLimit)
    return warpTileByPixels(kernel, tile);
  const std::optional<Block> block = blockInSource(kernel.source, footprint);
  if (!block && gainsBySplitting(kernel, tile, footprint)) {
    for (const WarpTile& half : halvesOf(tile)) warpTile(kernel, half, sampler);
    return;
  }
  warpFootprint(kernel, tile, footprint, block, sampler);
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
  const WarpTile part = distinctPart(kernel);
  const size_t columns = divideRoundingUp(part.width, kRegionWidth);
  // A shrunk image has few pixels for its work, and 64 rows a region would leave threads without any.
  const bool fewRegions = columns * part.height < size_t(256) * threads.size();
  const int rows = kernel.maxSamplesPerAxis > 1 && fewRegions ? 4 : 64;
  threads.forEach(columns * divideRoundingUp(part.height, rows), [&](size_t index) {
    const int x = int(index % columns) * kRegionWidth;
    const int y = int(index / columns) * rows;
    const WarpTile region{part.x + x, part.y + y, minOf(kRegionWidth, part.width - x),
                          minOf(rows, part.height - y)};
    HWY_DYNAMIC_DISPATCH(warpRegion)(kernel, region);
  });
  repeatAround(kernel.target, part, threads);
}

}  // namespace warpix
#endif
