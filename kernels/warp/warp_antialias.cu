// Antialiasing under an affine map, from a patch in shared memory. warpPixel places and sums its samples in
// doubles, which most GPUs run at 1/32 or 1/64 of the speed of floats. Here integers and floats bracket those
// results, and doubles decide only where the two ends disagree.
#include <bit>
#include <optional>

#include "kernels/warp/warp_pixel.hpp"
#include "kernels/warp/warp_staging.cuh"

namespace warpix {
namespace {

/// Along each side of a tile.
constexpr int kMostTileSamples = 96;
/// Positions within a patch are kept modulo this, with kPositionBits fraction bits, in one word.
constexpr int kPatchSideLimit = 1 << (32 - kPositionBits);

/// The sides of its tiles are powers of two.
struct MeanKernel {
  WarpKernel warp;
  SampleGrid grid;
  /// A pixel's samples are dealt out to 2^laneBits neighbouring lanes.
  int laneBits;
  /// That many samples further on in the grid.
  SampleGrid laneStep;
  /// How far project()'s sum may lie above that of two `fixed` terms, in their units.
  unsigned margin;
};

/// floor(value * 2^kPositionBits) modulo 2^32 is the low word of the value plus this, rounded down.
constexpr double kFloorBias = 0x1.8p52 / (1 << kPositionBits);
constexpr double kFloorLimit = kFloorBias / 4;

__device__ unsigned flooredBits(double value) { return __double2loint(__dadd_rd(value, kFloorBias)); }

/// flooredBits in the high word, and the next 32 bits in the low one.
__device__ uint64_t flooredLongBits(double value) {
  const double floored = __dadd_rd(value, kFloorBias) - kFloorBias;
  const unsigned low = __double2uint_rd(__dsub_rd(value, floored) * (0x1p32 * (1 << kPositionBits)));
  return uint64_t(flooredBits(value)) << 32 | low;
}

/// An affine project() adds a term for the sample's column to one for its row. These are those of a tile's
/// columns or rows, ordered by sample and then by pixel.
struct SampleTerms {
  double2 exact[kMostTileSamples];
  ulonglong2 fixed[kMostTileSamples];
};

struct MeanTile {
  SampleTerms columns;
  SampleTerms rows;
  Patch patch;
  bool onlyFill;
};

/// The block's first three warps take the columns, the next three the rows, and the last one the footprint.
__device__ __forceinline__ void planMeans(const BatchItem<MeanKernel>& item, int2 origin, int taps,
                                          int texelBytes, MeanTile& tile) {
  const WarpKernel& kernel = item.kernel.warp;
  const SampleGrid grid = item.kernel.grid;
  const double* m = kernel.inverse;
  const int width = item.grid.tileWidth;
  const int height = item.grid.tileHeight;
  if (threadIdx.x >= kTileThreads - kWarpLanes) {
    const int right = int(threadIdx.x & 1);
    const int bottom = int(threadIdx.x >> 1 & 1);
    const double x = origin.x + right * (width - 1) + sampleShift(right * (grid.columns - 1), grid.columns);
    const double y = origin.y + bottom * (height - 1) + sampleShift(bottom * (grid.rows - 1), grid.rows);
    const int left = __double2int_rd((x * m[0] + m[2]) + y * m[1]) - tapsBefore(taps);
    const int top = __double2int_rd((x * m[3] + m[5]) + y * m[4]) - tapsBefore(taps);
    const Footprint footprint = joinCorners({left, top, left + taps - 1, top + taps - 1});
    if (threadIdx.x != kTileThreads - 1) return;
    tile.patch = Patch(footprint, texelBytes);
    tile.onlyFill = showsOnlyFill(kernel, footprint);
    return;
  }
  const bool down = threadIdx.x >= kMostTileSamples;
  const int index = int(threadIdx.x) - (down ? kMostTileSamples : 0);
  const int pixels = down ? height : width;
  const int samples = down ? grid.rows : grid.columns;
  if (index >= pixels * samples) return;
  const double at = (down ? origin.y : origin.x) + (index & (pixels - 1)) +
                    sampleShift(index >> (__ffs(pixels) - 1), samples);
  const double2 term = down ? double2{at * m[1], at * m[4]} : double2{at * m[0] + m[2], at * m[3] + m[5]};
  SampleTerms& terms = down ? tile.rows : tile.columns;
  const unsigned margin = down ? item.kernel.margin : 0;
  terms.exact[index] = term;
  terms.fixed[index] = {flooredLongBits(term.x) + margin, flooredLongBits(term.y) + margin};
}

/// A call, since doubles that are merely predicated off still take their time.
__device__ __noinline__ uint2 exactPosition(const MeanTile& tile, int column, int row) {
  const double2 across = tile.columns.exact[column];
  const double2 down = tile.rows.exact[row];
  return {flooredBits(across.x + down.x), flooredBits(across.y + down.y)};
}

/// The samples of one pixel of a staged tile.
template <class T, int C, int N>
class PixelSamples {
 public:
  using Window = TexelWindow<T, C, N>;

  __device__ __forceinline__ PixelSamples(const BatchItem<MeanKernel>& item, const MeanTile& tile,
                                          const StagedPatch<T, C>& staged, int2 pixel)
      : tile_(tile),
        corner_(tile.patch.corner(N)),
        staged_(staged),
        pixel_(pixel),
        size_{item.grid.tileWidth, item.grid.tileHeight},
        grid_(item.kernel.grid),
        margin_(item.kernel.margin) {}

  /// Calls `add(c, value)` for the samples from `first` on, `step` apart. Colour is weighted by alpha.
  template <class Add>
  __device__ __forceinline__ void forEach(SampleGrid first, SampleGrid step, Add add) const {
    const int2 end = {grid_.columns * size_.x, grid_.rows * size_.y};
    int column = first.columns * size_.x + pixel_.x;
#pragma unroll 1
    for (int row = first.rows * size_.y + pixel_.y; row < end.y; row += step.rows * size_.y) {
      const uint2 position = positionOf(column, row);
      const Window window = windowAt(position);
#pragma unroll
      for (int c = 0; c < C; ++c)
        add(c, blendChannel<N>(window, fraction(position.x), fraction(position.y), c,
                               isWeighted(c) ? C - 1 : -1));
      column += step.columns * size_.x;
      if (column >= end.x) {
        column -= end.x;
        row += size_.y;
      }
    }
  }

  /// The pixel whose channels have these `means`, with colour divided by `alpha`.
  __device__ __forceinline__ Texel<T, C> pixelOf(const float (&means)[C], float alpha) const {
    Window last{};
    if (C % 2 == 0 && !(alpha > 0))
      last = windowAt(
          positionOf((grid_.columns - 1) * size_.x + pixel_.x, (grid_.rows - 1) * size_.y + pixel_.y));
    float values[C];
#pragma unroll
    for (int c = 0; c < C; ++c)
      values[c] = isWeighted(c) ? unpremultiplied<N>(last, c, means[c], alpha) : means[c];
    return texelOfValues<T, C>(values);
  }

  __device__ __forceinline__ int count() const { return grid_.columns * grid_.rows; }

 private:
  static __device__ constexpr bool isWeighted(int c) { return C % 2 == 0 && c != C - 1; }

  static __device__ float fraction(unsigned bits) {
    return fractionOf(int64_t(bits) << (32 - kPositionBits));
  }

  /// As flooredBits. Rounding cannot take a sum below a multiple of their unit, but it can raise it to one.
  /// The margin that is part of the row's term then carries into the high word.
  __device__ __forceinline__ uint2 positionOf(int column, int row) const {
    const ulonglong2 across = tile_.columns.fixed[column];
    const ulonglong2 down = tile_.rows.fixed[row];
    const uint64_t x = across.x + down.x;
    const uint64_t y = across.y + down.y;
    if (minOf(unsigned(x), unsigned(y)) >= margin_) return {unsigned(x >> 32), unsigned(y >> 32)};
    return exactPosition(tile_, column, row);
  }

  __device__ __forceinline__ Window windowAt(uint2 position) const {
    const auto within = [](unsigned bits, int corner) {
      return int((bits - (unsigned(corner) << kPositionBits)) >> kPositionBits);
    };
    return staged_.template window<N>(within(position.x, corner_.x), within(position.y, corner_.y));
  }

  const MeanTile& tile_;
  int2 corner_;
  const StagedPatch<T, C>& staged_;
  int2 pixel_;
  int2 size_;
  SampleGrid grid_;
  unsigned margin_;
};

template <class T, int C, int N>
__device__ __forceinline__ Texel<T, C> meanInDoubles(const PixelSamples<T, C, N>& samples) {
  double totals[4] = {-0.0, -0.0, -0.0, -0.0};
  samples.forEach({0, 0}, {1, 0}, [&](int c, float value) { totals[c] += value; });
  float means[C];
#pragma unroll
  for (int c = 0; c < C; ++c) means[c] = float(totals[c] / samples.count());
  return samples.pixelOf(means, means[C - 1]);
}

/// Sums in floats that are rounded down and up enclose the sum in doubles, and all later steps are monotonic.
/// Gives whether both lead to the same pixel. Whole warps call it.
///
/// Several lanes add in another order, and so enclose only the true sum. For as few values as a tile has, all
/// of one sign, the sum in doubles is nearer to that than any float over their count is to a tie between two
/// floats.
template <int C, int N>
__device__ __forceinline__ bool bracketMean(const PixelSamples<uint8_t, C, N>& samples,
                                            const MeanKernel& kernel, SampleGrid first,
                                            Texel<uint8_t, C>& pixel) {
  float low[C] = {};
  float high[C] = {};
  samples.forEach(first, kernel.laneStep, [&](int c, float value) {
    low[c] = __fadd_rd(low[c], value);
    high[c] = __fadd_ru(high[c], value);
  });
#pragma unroll 1
  for (int mask = 1; mask < 1 << kernel.laneBits; mask *= 2) {
#pragma unroll
    for (int c = 0; c < C; ++c) {
      low[c] = __fadd_rd(low[c], __shfl_xor_sync(~0U, low[c], mask));
      high[c] = __fadd_ru(high[c], __shfl_xor_sync(~0U, high[c], mask));
    }
  }
#pragma unroll
  for (int c = 0; c < C; ++c) {
    low[c] /= float(samples.count());
    high[c] /= float(samples.count());
  }
  pixel = samples.pixelOf(low, high[C - 1]);
  return pixel.words[0] == samples.pixelOf(high, low[C - 1]).words[0] &&
         (C % 2 == 1 || (low[C - 1] > 0) == (high[C - 1] > 0));
}

template <class T, int C, int N, class Table>
__global__ void __launch_bounds__(kTileThreads, 4) warpMeans(const __grid_constant__ Table table) {
  __shared__ MeanTile tile;
  const auto [item, origin] = table.blockTile();
  const MeanKernel& kernel = item.kernel;
  planMeans(item, origin, N, sizeof(Texel<T, C>), tile);
  __syncthreads();
  const bool onlyFill = tile.onlyFill;
  const StagedPatch<T, C> staged(kernel.warp, tile.patch);
  if (!onlyFill) staged.stage();
  __syncthreads();

  const ImageView& target = kernel.warp.target;
  const int width = item.grid.tileWidth;
  const int lane = int(threadIdx.x) & ((1 << kernel.laneBits) - 1);
  const SampleGrid first = {lane % kernel.grid.columns, lane / kernel.grid.columns};
#pragma unroll 1
  for (int i = int(threadIdx.x) >> kernel.laneBits; i < width * item.grid.tileHeight;
       i += kTileThreads >> kernel.laneBits) {
    const int2 at = {i & (width - 1), i >> (__ffs(width) - 1)};
    const PixelSamples<T, C, N> samples(item, tile, staged, at);
    Texel<T, C> pixel = fillTexel<T, C>(kernel.warp);
    bool known = onlyFill;
    if constexpr (sizeof(T) == 1) known = known || bracketMean(samples, kernel, first, pixel);
    if (lane != 0 || origin.x + at.x >= target.shape.width || origin.y + at.y >= target.shape.height)
      continue;
    if (!known) pixel = meanInDoubles(samples);
    pixel.storeTo(target.row<T>(origin.y + at.y) + size_t(origin.x + at.x) * C);
  }
}

/// A tile's size and its patch's bytes: the largest that leaves room for several blocks, if there is one.
std::optional<std::pair<int2, int>> tileOfMeans(const WarpKernel& kernel, SampleGrid grid) {
  constexpr int kMostPatchBytes = 36 << 10;
  const ImageShape& shape = kernel.target.shape;
  const int texel = texelBytes(shape.pixelBytes());
  const auto longest = [](int samples, int side) {
    return int(minOf(std::bit_floor<unsigned>(kMostTileSamples / samples), std::bit_ceil<unsigned>(side)));
  };
  for (int2 tile = {longest(grid.columns, shape.width), longest(grid.rows, shape.height)};
       tile.x * tile.y > 0;) {
    const auto span = [&](int row) {
      return std::fabs(kernel.inverse[row]) * (tile.x - 1.0 / grid.columns) +
             std::fabs(kernel.inverse[row + 1]) * (tile.y - 1.0 / grid.rows);
    };
    const Footprint largest = largestFootprint(span(0), span(3), int(kernel.interpolation), texel);
    if (maxOf(largest.right, largest.bottom) < kPatchSideLimit && patchFits(largest, texel, kMostPatchBytes))
      return std::pair(tile, Patch(largest, texel).bytes());
    const bool narrower = tile.y == 1 || (tile.x > 1 && tile.x * grid.columns > tile.y * grid.rows);
    (narrower ? tile.x : tile.y) /= 2;
  }
  return {};
}

std::optional<BatchItem<MeanKernel>> meansOf(const WarpKernel& kernel) {
  const double* m = kernel.inverse;
  const ImageShape& shape = kernel.target.shape;
  // Pixels clear of the image take one sample. More give the same, except to floats with alpha.
  if (kernel.maxSamplesPerAxis == 1 || kernel.interpolation == Interpolation::Nearest || m[6] != 0 ||
      m[7] != 0 || m[8] != 1 || (shape.type == SampleType::F32 && shape.hasAlpha()))
    return {};
  const auto reachOf = [&](int row) {
    return termMagnitude(kernel, row, shape.width + kMostTileSamples, shape.height + kMostTileSamples);
  };
  const double reach = reachOf(0) + reachOf(1);
  const SampleGrid grid = sampleGridAt(kernel, {0, 0, 1});
  const auto fitting = reach < kFloorLimit && grid != SampleGrid{} ? tileOfMeans(kernel, grid) : std::nullopt;
  if (!fitting) return {};
  const auto [tile, sharedBytes] = *fitting;
  const bool anyOrder = shape.type == SampleType::U8 && kernel.interpolation == Interpolation::Linear;
  // Where a pixel has one lane and a patch serves so few, the linear kernel without patches is faster.
  if (!anyOrder && kernel.interpolation == Interpolation::Linear && tile.x * tile.y < 16) return {};
  const int lanes = anyOrder ? clampTo(kTileThreads / (tile.x * tile.y), 1, 32) : 1;
  // Each term is floored, and the sum is rounded by 2^-53 of its size.
  const auto margin = unsigned(3 + reach * (0x1p-53 * 0x1p32 * (1 << kPositionBits)));
  const MeanKernel means{
      kernel, grid, std::countr_zero<unsigned>(lanes), {lanes % grid.columns, lanes / grid.columns}, margin};
  return BatchItem<MeanKernel>{means, TileGrid(shape, tile.x, tile.y), sharedBytes};
}

}  // namespace

std::vector<WarpKernel> launchStagedMeans(std::span<const WarpKernel> kernels, CudaStream stream) {
  std::vector<BatchItem<MeanKernel>> items;
  std::vector<WarpKernel> others;
  for (const WarpKernel& kernel : kernels) {
    const auto item = meansOf(kernel);
    item ? items.push_back(*item) : others.push_back(kernel);
  }
  const auto variantOf = [](const MeanKernel& kernel) {
    return std::tuple(kernel.warp.source.shape.type, kernel.warp.source.shape.channels,
                      kernel.warp.interpolation);
  };
  launchFullTables(items, variantOf, [&](const auto& table, const MeanKernel& kernel) {
    withPixelType(kernel.warp.source.shape, [&](auto sample, auto channels) {
      using T = decltype(sample);
      constexpr int kChannels = decltype(channels)::value;
      using Table = std::decay_t<decltype(table)>;
      if constexpr (!std::is_same_v<T, float> || kChannels % 2 == 1) {
        const bool linear = kernel.warp.interpolation == Interpolation::Linear;
        const auto means = linear ? warpMeans<T, kChannels, 2, Table> : warpMeans<T, kChannels, 4, Table>;
        means<<<table.blocks, kTileThreads, table.sharedBytes, stream>>>(table);
      }
    });
  });
  return others;
}

}  // namespace warpix
