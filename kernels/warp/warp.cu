// A block copies the source pixels under its tile into shared memory, with the border applied, and samples
// from there: a rotated row crosses too many cache lines to be read from global memory at speed.
#include <optional>

#include "kernels/warp/warp_perspective.cuh"
#include "kernels/warp/warp_staging.cuh"

namespace warpix {
namespace {

/// Writes down one column of the target. The whole warp calls put(), with adjacent columns.
template <class T, int C>
class ColumnWriter {
 public:
  __device__ ColumnWriter(const ImageView& target, int x, int y) : stride_(target.stride) {
    const size_t offset = kPacks ? size_t(x - x / 4) * 4 : size_t(x) * C * sizeof(T);
    writes_ = offset < target.shape.rowBytes() && !(kPacks && x % 4 == 3);
    selector_ = x % 4 == 0 ? 0x4210 : x % 4 == 1 ? 0x5421 : 0x6542;
    next_ = __cvta_generic_to_global(target.row(y) + offset);
  }

  __device__ void put(Texel<T, C> texel) {
    auto* next = static_cast<uint8_t*>(__cvta_global_to_generic(next_));
    if constexpr (kPacks) {
      const unsigned word = __byte_perm(texel.words[0], __shfl_down_sync(~0U, texel.words[0], 1), selector_);
      if (writes_) *reinterpret_cast<unsigned*>(next) = word;
    } else if constexpr (C == 3) {
      if (writes_) texel.storeTo(reinterpret_cast<T*>(next));
    } else {
      if (writes_) *reinterpret_cast<Texel<T, C>*>(next) = texel;
    }
    next_ = opaque(next_ + stride_);
  }

 private:
  /// Four lanes of 8-bit RGB write three words.
  static constexpr bool kPacks = sizeof(T) == 1 && C == 3;

  size_t next_;
  size_t stride_;
  unsigned selector_;
  bool writes_;
};

__device__ __forceinline__ Position relativeTo(int2 corner, Position position) {
  return {position.x - (int64_t(corner.x) << 32), position.y - (int64_t(corner.y) << 32)};
}

/// The sum, as two words that the compiler keeps apart.
__device__ __forceinline__ int64_t stepped(int64_t coordinate, int64_t step) {
  const uint64_t sum = coordinate + step;
  return int64_t(uint64_t(opaque(unsigned(sum >> 32))) << 32 | opaque(unsigned(sum)));
}

/// How many blocks to leave registers for, as measured.
constexpr int residentTiles(int sampleBytes, int channels, int taps) {
  if (taps == 4) return channels == 4 ? 3 : 4;
  if (taps == 2 && channels == 4) return 4;
  return residentBlocks(sampleBytes == 1 && channels == 3 ? 6 : 5, kTileThreads);
}

/// What one warp works out for its block.
struct TilePlan {
  enum class Work { None, Fill, Sample };

  Work work;
  int item;
  int2 origin;
  Patch patch;
  float roundingScale;
};

template <class Table>
__device__ __forceinline__ TilePlan planTile(const Table& table, int texelBytes) {
  const auto [item, origin] = table.blockTile();
  const WarpKernel& kernel = item.kernel;
  const Footprint footprint = blockFootprint(kernel, item.grid, origin);
  TilePlan plan{TilePlan::Work::None, int(&item - table.items), origin};
  if (showsOnlyFill(kernel, footprint)) {
    plan.work = TilePlan::Work::Fill;
  } else if (patchFits(footprint, texelBytes, item.sharedBytes)) {
    plan.work = TilePlan::Work::Sample;
    plan.patch = Patch(footprint, texelBytes);
    if (!kernel.fixedPoint)
      plan.roundingScale =
          roundingScale(kernel, origin.x + item.grid.tileWidth, origin.y + item.grid.tileHeight);
  }
  return plan;
}

template <class T, int C, int N, class Table>
__global__ void __launch_bounds__(kTileThreads, residentTiles(sizeof(T), C, N))
    warpTiles(const __grid_constant__ Table table) {
  __shared__ TilePlan shared;
  if (threadIdx.x < kWarpLanes) {
    const TilePlan plan = planTile(table, sizeof(Texel<T, C>));
    if (threadIdx.x == 0) shared = plan;
  }
  __syncthreads();
  const TilePlan plan = shared;
  if (plan.work == TilePlan::Work::None) return;
  const WarpItem& item = table.items[plan.item];
  const WarpKernel& kernel = item.kernel;
  const StagedPatch<T, C> staged(kernel, plan.patch);
  if (plan.work == TilePlan::Work::Sample) staged.stage();
  __syncthreads();

  const Column column = threadColumn(kernel, item.grid, plan.origin);
  if (column.rows <= 0) return;
  ColumnWriter<T, C> writer(kernel.target, column.x, column.top);
  if (plan.work == TilePlan::Work::Fill) {
    const Texel<T, C> fill = fillTexel<T, C>(kernel);
#pragma unroll 1
    for (int i = 0; i < column.rows; ++i) writer.put(fill);
    return;
  }

  const auto sampleAt = [&](Position position) {
    return blend(staged.template window<N>(position.column(), position.row()), position);
  };
  // Lanes past the right edge sample the last column, which the patch covers, and write nothing.
  const int x = minOf(column.x, kernel.target.shape.width - 1);
  if (kernel.fixedPoint) {
    Position position = relativeTo(plan.patch.corner(N), fixedPosition(kernel, x, column.top));
    const Position step = {kernel.fixed[1], kernel.fixed[4]};
    const auto next = [&] {
      const Texel<T, C> texel = sampleAt(position);
      position = {stepped(position.x, step.x), stepped(position.y, step.y)};
      return texel;
    };
    int rows = column.rows;
    if constexpr (N != 4 && C % 2 == 1 && sizeof(Texel<T, C>) < kChunkBytes) {
#pragma unroll 1
      for (; rows >= 4; rows -= 4) {
        const Texel<T, C> texels[] = {next(), next(), next(), next()};
#pragma unroll
        for (const Texel<T, C>& texel : texels) writer.put(texel);
      }
    }
#pragma unroll 1
    for (; rows > 0; --rows) writer.put(next());
  } else {
    constexpr int kBits = N == 1 || blendsIntegers(kSampleTypeOf<T>, C) ? kWeightBits : kPositionBits;
    ProjectedColumn<kBits> positions(kernel, {x, column.top, column.rows}, plan.patch.corner(N),
                                     plan.roundingScale);
    // A bit for each row, the last one lowest. Rows in doubt wait, so that the loop has no registers to save.
    unsigned doubtful = (1U << column.rows) - 1;
    if (__all_sync(~0U, positions.bounded())) {
      doubtful = 0;
#pragma unroll 1
      for (int i = 0; i < column.rows; ++i) {
        const auto [position, sure] = positions.next();
        doubtful = 2 * doubtful + (__all_sync(~0U, sure) ? 0 : 1);
        writer.put(sampleAt(position));
      }
    }
#pragma unroll 1
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int y = column.top + column.rows - __ffs(int(doubtful));
      const Projected<double> point = project<double>(kernel.inverse, x, y);
      const Position position =
          relativeTo(plan.patch.corner(N), {nearToFixed(point.x), nearToFixed(point.y)});
      ColumnWriter<T, C>(kernel.target, column.x, y).put(sampleAt(position));
    }
  }
}

/// What a block gets without asking, less its plan.
constexpr int kMostSharedBytes = (48 << 10) - 64;

/// The shared memory that such tiles ask for, or 0 if they need too much. For a fixed-point map it suffices
/// for every tile; for others it is an estimate from nine of them. Unless `all`, larger ones are left out.
int sharedBytesFor(const WarpKernel& kernel, int2 tile, bool all) {
  const ImageShape& shape = kernel.target.shape;
  const int texel = texelBytes(shape.pixelBytes());
  const int width = minOf(tile.x, shape.width);
  const int height = minOf(tile.y, shape.height);
  int bytes = 0;
  for (int i = 0; i < (kernel.fixedPoint ? 1 : 9); ++i) {
    const int x = (shape.width - width) / 2 * (i % 3);
    const int y = (shape.height - height) / 2 * (i / 3);
    Footprint footprint = tileFootprint(kernel, x, y, x + width - 1, y + height - 1);
    if (!footprint.bounded()) continue;
    // Another tile may straddle one more row and column, and start anywhere in a chunk.
    footprint.right += 1 + kChunkBytes / texel;
    footprint.bottom += 1;
    if (patchFits(footprint, texel, kMostSharedBytes)) {
      bytes = maxOf(bytes, Patch(footprint, texel).bytes());
    } else if (all) {
      return 0;
    }
  }
  return bytes;
}

/// The largest tiles that shared memory can stage. If there are none, `sharedBytes` is 0.
WarpItem tiled(const WarpKernel& kernel) {
  if (kernel.maxSamplesPerAxis == 1) {
    for (const int2 tile : {int2{64, 64}, int2{32, 64}, int2{32, 32}}) {
      // Smaller tiles cost less than unstaged ones.
      const int sharedBytes = sharedBytesFor(kernel, tile, tile.y > 32);
      if (sharedBytes != 0) return {kernel, TileGrid(kernel.target.shape, tile.x, tile.y), sharedBytes};
    }
  }
  return {kernel, TileGrid(kernel.target.shape, 32, 32)};
}

/// Shared memory that is sure to hold every tile's patch under a map in doubles, if some amount is. The
/// position and the depth are at their extremes in the target's corners, which bounds the map's derivatives.
std::optional<int> sharedBytesForAll(const WarpItem& item) {
  const WarpKernel& kernel = item.kernel;
  const double* m = kernel.inverse;
  const ImageShape& shape = kernel.target.shape;
  double depth = INFINITY;
  double slopes[2][2] = {};
  for (int corner = 0; corner < 4; ++corner) {
    const auto point = project<double>(kernel.inverse, corner % 2 * shape.width, corner / 2 * shape.height);
    depth = minOf(depth, point.depth);
    for (int i = 0; i < 2; ++i) {
      slopes[0][i] = maxOf(slopes[0][i], std::fabs(m[i] - point.x * m[6 + i]));
      slopes[1][i] = maxOf(slopes[1][i], std::fabs(m[3 + i] - point.y * m[6 + i]));
    }
  }
  // Well within the limits of cornerFootprint.
  const auto magnitude = [&](int row) { return termMagnitude(kernel, row, shape.width, shape.height); };
  if (!(magnitude(0) + magnitude(1) < 0x1p26 * depth && magnitude(2) < 0x1p8 * depth)) return {};
  const auto span = [&](int axis) {
    constexpr int kMargins = 2;
    return (slopes[axis][0] * (item.grid.tileWidth - 1) + slopes[axis][1] * (item.grid.tileHeight - 1)) /
               depth +
           kMargins;
  };
  const int texel = texelBytes(shape.pixelBytes());
  const Footprint largest = largestFootprint(span(0), span(1), int(kernel.interpolation), texel);
  if (!patchFits(largest, texel, kMostSharedBytes)) return {};
  return Patch(largest, texel).bytes();
}

void launchStagedTiles(const std::vector<WarpItem>& items, CudaStream stream) {
  const auto variantOf = [](const WarpKernel& kernel) {
    return std::tuple(kernel.source.shape.type, kernel.source.shape.channels, kernel.interpolation);
  };
  launchFullTables(items, variantOf, [&](const auto& table, const WarpKernel& kernel) {
    withPixelType(kernel.source.shape, [&](auto sample, auto channels) {
      withTapCount(kernel.interpolation, [&](auto taps) {
        warpTiles<decltype(sample), decltype(channels)::value, decltype(taps)::value>
            <<<table.blocks, kTileThreads, table.sharedBytes, stream>>>(table);
      });
    });
  });
}

}  // namespace

void launch(Batch<WarpKernel> batch, CudaStream stream) {
  std::vector<WarpItem> staged;
  std::vector<WarpItem> unstaged;
  std::vector<WarpKernel> averaged;
  for (const WarpKernel& kernel : launchStagedMeans(batch.kernels, stream)) {
    if (kernel.maxSamplesPerAxis > 1 && kernel.interpolation == Interpolation::Linear) {
      averaged.push_back(kernel);
      continue;
    }
    WarpItem item = tiled(kernel);
    if (item.sharedBytes == 0) {
      unstaged.push_back(item);
      continue;
    }
    const std::optional<int> forAll = kernel.fixedPoint ? item.sharedBytes : sharedBytesForAll(item);
    item.sharedBytes = forAll.value_or(item.sharedBytes);
    staged.push_back(item);
    if (!forAll) unstaged.push_back(item);
  }
  launchStagedTiles(staged, stream);
  launchUnstagedTiles(unstaged, stream);
  launchUnstagedMeans(averaged, stream);
}

}  // namespace warpix
