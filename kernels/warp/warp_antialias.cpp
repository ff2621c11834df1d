// A vector holds the same sample of neighbouring pixels, so each pixel adds its own in warpPixel's order.
#include "kernels/warp/warp_pixel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/warp_antialias.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/store-inl.hpp"
#include "kernels/warp/warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// For each channel and pixel of a row. Colour is weighted by alpha.
struct RowTotals {
  alignas(64) double sums[4][kTileWidth];
};

template <class T, int C, int N>
void addSamples(const Block block, const RowTaps& taps, int count, RowTotals& HWY_RESTRICT totals) {
  const hn::ScalableTag<double> doubles;
  const hn::Half<decltype(kFloats)> half;
  for (int i = 0; i < count; i += kLanes) {
    const GatheredWindow<T, C, N> window(block, taps.offset + i);
    const Floats tx = fractionsAt(taps.fractionX + i);
    const Floats ty = fractionsAt(taps.fractionY + i);
    WARPIX_UNROLL
    for (int c = 0; c < C; ++c) {
      const Floats value = blendChannel<N>(window, tx, ty, c, C % 2 == 0 && c != C - 1 ? C - 1 : -1);
      double* low = totals.sums[c] + i;
      double* high = low + kLanes / 2;
      hn::Store(hn::Load(doubles, low) + hn::PromoteTo(doubles, hn::LowerHalf(half, value)), doubles, low);
      hn::Store(hn::Load(doubles, high) + hn::PromoteTo(doubles, hn::UpperHalf(half, value)), doubles, high);
    }
  }
}

class AveragedTile {
 public:
  AveragedTile(const WarpKernel& kernel, const Footprint& footprint, const std::optional<Block>& whole,
               RowSampler sampler)
      : kernel_(kernel),
        footprint_(footprint),
        whole_(whole),
        fitsPatch_(fitsPatch(kernel, footprint)),
        rows_(kernel, footprint),
        sampler_(sampler) {
    withPixelType(kernel.source.shape, [&]<class T, int C>(T, std::integral_constant<int, C>) {
      withTapCount(kernel.interpolation, [&](auto taps) { adder_ = addSamples<T, C, taps>; });
    });
  }

  /// Writes `count` pixels of a row, which all have the same grid.
  void writeRun(int x, int y, int count, SampleGrid grid) {
    const size_t pixelBytes = kernel_.target.shape.pixelBytes();
    uint8_t* pixels = kernel_.target.row(y) + x * pixelBytes;
    if (grid == SampleGrid{}) {
      alignas(64) uint8_t ragged[kTileWidth * kLargestPixelBytes];
      sampler_(locate(x, 0, y, count), taps_, count, ragged);
      memcpy(pixels, ragged, count * pixelBytes);
      return;
    }
    RowTotals totals;
    for (int c = 0; c < kernel_.target.shape.channels; ++c) std::fill_n(totals.sums[c], kTileWidth, -0.0);
    Block block{};
    for (int row = 0; row < grid.rows; ++row) {
      for (int column = 0; column < grid.columns; ++column) {
        block = locate(x, sampleShift(column, grid.columns), y + sampleShift(row, grid.rows), count);
        if (column == 0 && !fitsPatch_) prefetchNextRow(block, count);
        adder_(block, taps_, count, totals);
      }
    }
    withSampleType(kernel_.target.shape.type, [&]<class T>(T) HWY_ATTR {
      storeMeans(totals, grid.columns * grid.rows, block, count, reinterpret_cast<T*>(pixels));
    });
  }

 private:
  /// Sets `taps_` for one sample of each pixel, and gives the memory that they lie in.
  Block locate(int x, double shift, double y, int count) {
    if (whole_) {
      rows_.locate(x, shift, y, count, *whole_, taps_);
      return *whole_;
    }
    alignas(64) int32_t columns[kTileWidth];
    alignas(64) int32_t rows[kTileWidth];
    rows_.locate(x, shift, y, count, taps_, [&](int i, Ints column, Ints row) HWY_ATTR {
      hn::Store(column, kInts, columns + i);
      hn::Store(row, kInts, rows + i);
    });
    const int padded = roundUpTo(count, kLanes);
    Footprint firsts = {columns[0], rows[0], columns[0], rows[0]};
    for (int i = 0; i < padded; ++i) firsts = firsts.joined({columns[i], rows[i], columns[i], rows[i]});
    const int taps = int(kernel_.interpolation);
    const Footprint touched = {footprint_.left + firsts.left, footprint_.top + firsts.top,
                               footprint_.left + firsts.right + taps - 1,
                               footprint_.top + firsts.bottom + taps - 1};
    if (const std::optional<Block> block = blockInSource(kernel_.source, touched)) {
      for (int i = 0; i < padded; ++i)
        taps_.offset[i] =
            (rows[i] - firsts.top) * block->stride + (columns[i] - firsts.left) * block->pixelBytes;
      return *block;
    }
    // Where every tap is the fill, one copy serves all samples.
    const bool alike = showsOnlyFill(kernel_, touched);
    const Block block = copyWindows(kernel_, footprint_, columns, rows, alike ? 1 : padded, patch_);
    for (int i = 0; i < padded; ++i) taps_.offset[i] = alike ? 0 : i * taps * block.pixelBytes;
    return block;
  }

  /// Prefetches what the same samples of the next row will read: exactly so for an affine map.
  void prefetchNextRow(const Block& block, int count) const {
    if (block.pixels == patch_) return;
    const auto step = [&](int index) { return ptrdiff_t(clampTo(kernel_.inverse[index], -4096.0, 4096.0)); };
    const uint8_t* below = block.pixels + (step(4) + 1) * block.stride + step(1) * block.pixelBytes;
    for (int i = 0; i < count; ++i) __builtin_prefetch(below + taps_.offset[i], 0, 2);
  }

  /// `block` and `taps_` are those of the last sample, whose colour is used where alpha is zero.
  template <class T>
  void storeMeans(const RowTotals& totals, int samples, const Block block, int count,
                  T* HWY_RESTRICT pixels) const {
    const ImageShape shape = kernel_.target.shape;
    const int before = tapsBefore(int(kernel_.interpolation));
    const uint8_t* centre = block.pixels + before * (block.stride + block.pixelBytes);
    float means[4][kTileWidth];
    for (int c = shape.channels - 1; c >= 0; --c) {
      for (int i = 0; i < kTileWidth; ++i) means[c][i] = float(totals.sums[c][i] / samples);
      for (int i = 0; shape.hasAlpha() && c != shape.channels - 1 && i < count; ++i) {
        const float alpha = means[shape.channels - 1][i];
        means[c][i] =
            alpha > 0 ? means[c][i] / alpha : float(reinterpret_cast<const T*>(centre + taps_.offset[i])[c]);
      }
      T line[kTileWidth];
      storeRescaled(means[c], roundUpTo(count, kLanes), 1.0F, -0.0F, line);
      for (int i = 0; i < count; ++i) pixels[i * shape.channels + c] = line[i];
    }
  }

  const WarpKernel& kernel_;
  Footprint footprint_;
  /// Memory that holds the whole footprint, if any does.
  std::optional<Block> whole_;
  /// If the footprint fits a patch, NextTile prefetches it.
  bool fitsPatch_;
  ProjectedRows rows_;
  RowSampler sampler_;
  void (*adder_)(Block, const RowTaps&, int, RowTotals&) = nullptr;
  RowTaps taps_;
  alignas(64) uint8_t patch_[4 * (4 * kTileWidth + 1) * kLargestPixelBytes + kBufferSlack];
};

}  // namespace

void averageTile(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint,
                 const std::optional<Block>& whole, RowSampler sampler) {
  AveragedTile averaged(kernel, footprint, whole, sampler);
  const auto gridAt = [&](int x, int y) HWY_ATTR {
    return sampleGridAt(kernel, warpix::project<double>(kernel.inverse, x, y));
  };
  // An affine map has one grid, except for pixels of pure fill. More samples leave those as they are, so
  // they are told apart only where samples are many.
  const ImageShape& shape = kernel.source.shape;
  const bool oneGrid = kernel.inverse[6] == 0 && kernel.inverse[7] == 0 &&
                       (whole || kernel.maxSamplesPerAxis <= 16) &&
                       !(shape.type == SampleType::F32 && shape.hasAlpha());
  const int end = tile.x + tile.width;
  NextTile next(kernel, tile);
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    next.prefetchPart();
    for (int first = tile.x, x = first; first < end; first = x) {
      const SampleGrid grid = oneGrid ? sampleGridAt(kernel, {0, 0, 1}) : gridAt(first, y);
      for (x = oneGrid ? end : first + 1; x < end && gridAt(x, y) == grid;) ++x;
      averaged.writeRun(first, y, x - first, grid);
    }
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
