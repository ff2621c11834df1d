// A block copies the source pixels under its tile into shared memory, with the border applied, and samples
// from there: a rotated row crosses too many cache lines to be read from global memory at speed.
#include "kernels/warp/warp_patch.cuh"
#include "kernels/warp/warp_texel.cuh"

namespace warpix {
namespace {

/// The chunk of texels from a pixel that starts one. Three channels take 12 bytes, and are padded here.
template <class T, int C>
__device__ uint4 loadChunk(const uint8_t* pixel) {
  if constexpr (C != 3) return __ldg(reinterpret_cast<const uint4*>(pixel));
  const auto* words = reinterpret_cast<const unsigned*>(pixel);
  const unsigned a = __ldg(words);
  const unsigned b = __ldg(words + 1);
  const unsigned c = __ldg(words + 2);
  if constexpr (sizeof(T) == 1) return {a, __funnelshift_r(a, b, 24), __funnelshift_r(b, c, 16), c >> 8};
  if constexpr (sizeof(T) == 2) return {a, b, __funnelshift_r(b, c, 16), c >> 16};
  return {a, b, c, 0};
}

template <class T, int C>
__device__ void stagePatch(const WarpKernel& kernel, const Patch& patch, bool inside, uint4* chunks) {
  constexpr int kChunkTexels = kChunkBytes / sizeof(Texel<T, C>);
  constexpr int kPixelBytes = sizeof(T) * C;
  const unsigned reciprocal = 0x80000000U / patch.columns + 1;
  const int count = patch.columns * patch.rows;
  const auto placeOf = [&](int i) {
    const int row = int(__umulhi(2 * i, reciprocal));
    return int2{i - row * patch.columns, row};
  };
  if (inside) {
    const uint8_t* origin = kernel.source.row(patch.top) + size_t(patch.left) * kPixelBytes;
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += kTileThreads) {
      const int2 at = placeOf(i);
      chunks[at.y * patch.pitch() + at.x] = loadChunk<T, C>(origin + unsigned(at.y) * kernel.source.stride +
                                                            at.x * (kChunkTexels * kPixelBytes));
    }
    return;
  }
  for (int i = threadIdx.x; i < count; i += kTileThreads) {
    const int2 at = placeOf(i);
    const int x = patch.left + at.x * kChunkTexels;
    const int y = patch.top + at.y;
    uint4& chunk = chunks[at.y * patch.pitch() + at.x];
    if (x >= 0 && x + kChunkTexels <= kernel.source.shape.width &&
        unsigned(y) < unsigned(kernel.source.shape.height)) {
      chunk = loadChunk<T, C>(kernel.source.row(y) + size_t(x) * kPixelBytes);
      continue;
    }
#pragma unroll 1
    for (int k = 0; k < kChunkTexels; ++k)
      reinterpret_cast<Texel<T, C>*>(&chunk)[k] = texelWithBorder<T, C>(kernel, x + k, y);
  }
}

/// Writes down one column of the target. The whole warp calls put(), with adjacent columns.
template <class T, int C>
class ColumnWriter {
 public:
  __device__ ColumnWriter(const ImageView& target, int x, int y) : stride_(target.stride) {
    const size_t offset = kPacks ? size_t(x - x / 4) * 4 : size_t(x) * C * sizeof(T);
    writes_ = offset < target.shape.rowBytes() && !(kPacks && x % 4 == 3);
    selector_ = x % 4 == 0 ? 0x4210 : x % 4 == 1 ? 0x5421 : 0x6542;
    next_ = target.row(y) + offset;
  }

  __device__ void put(Texel<T, C> texel) {
    if constexpr (kPacks) {
      const unsigned word = __byte_perm(texel.words[0], __shfl_down_sync(~0U, texel.words[0], 1), selector_);
      if (writes_) *reinterpret_cast<unsigned*>(next_) = word;
    } else if constexpr (C == 3) {
      if (writes_) texel.storeTo(reinterpret_cast<T*>(next_));
    } else {
      if (writes_) *reinterpret_cast<Texel<T, C>*>(next_) = texel;
    }
    next_ += stride_;
  }

 private:
  /// Four lanes of 8-bit RGB write three words.
  static constexpr bool kPacks = sizeof(T) == 1 && C == 3;

  uint8_t* next_;
  size_t stride_;
  unsigned selector_;
  bool writes_;
};

template <class T, int C, int N, class Table>
__global__ void __launch_bounds__(kTileThreads) warpTiles(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const WarpKernel& kernel = item.kernel;
  using Pixel = Texel<T, C>;
  extern __shared__ uint4 chunks[];
  const Footprint footprint = blockFootprint(kernel, item.grid, origin);
  const bool onlyFill = showsOnlyFill(kernel, footprint);
  if (!onlyFill && !patchFits(footprint, sizeof(Pixel), item.sharedBytes)) return;

  const Column column = threadColumn(kernel, item.grid, origin);
  ColumnWriter<T, C> writer(kernel.target, column.x, column.top);
  if (onlyFill) {
    const Pixel fill = fillTexel<T, C>(kernel);
    for (int i = 0; i < column.rows; ++i) writer.put(fill);
    return;
  }

  const Patch patch(footprint, sizeof(Pixel));
  stagePatch<T, C>(kernel, patch, footprint.inside(kernel.source.shape), chunks);
  __syncthreads();

  const int pitch = patch.pitch() * int(kChunkBytes / sizeof(Pixel));
  // Unsigned, since only the sum with a position's own offset is sure to be small.
  const unsigned patchStart =
      unsigned(patch.top + tapsBefore(N)) * pitch + unsigned(patch.left + tapsBefore(N));
  const auto sampleAt = [&](Position position) {
    const Pixel* first = reinterpret_cast<const Pixel*>(chunks) +
                         (unsigned(position.row()) * pitch + position.column() - patchStart);
    TexelWindow<T, C, N> window;
#pragma unroll
    for (int i = 0; i < N * N; ++i) window.taps[i / N][i % N] = first[i / N * pitch + i % N];
    writer.put(blend(window, position));
  };
  // Lanes past the right edge sample the last column, which the patch covers, and write nothing.
  const int x = minOf(column.x, kernel.target.shape.width - 1);
  if (kernel.fixedPoint) {
    Position position = fixedPosition(kernel, x, column.top);
#pragma unroll(N == 4 || C % 2 == 0 ? 1 : 4)
    for (int i = 0; i < column.rows; ++i, position.x += kernel.fixed[1], position.y += kernel.fixed[4])
      sampleAt(position);
  } else {
    double y = column.top;
#pragma unroll 1
    for (int i = 0; i < column.rows; ++i, y += 1) {
      const Projected<double> point = project<double>(kernel.inverse, x, y);
      sampleAt({nearToFixed(point.x), nearToFixed(point.y)});
    }
  }
}

/// The shared memory that tiles of this side ask for, or 0 if they need too much. For a fixed-point map it
/// suffices for every tile; for others it is an estimate from nine of them.
int sharedBytesFor(const WarpKernel& kernel, int side) {
  constexpr int kMostSharedBytes = 48 << 10;
  const ImageShape& shape = kernel.target.shape;
  const int texel = texelBytes(shape.pixelBytes());
  const int width = minOf(side, shape.width);
  const int height = minOf(side, shape.height);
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
    } else if (side > 32) {
      return 0;  // Smaller tiles cost less than unstaged ones.
    }
  }
  return bytes;
}

/// The largest tiles that shared memory can stage. If there are none, `sharedBytes` is 0.
WarpItem tiled(const WarpKernel& kernel) {
  if (kernel.maxSamplesPerAxis == 1) {
    for (const int side : {64, 32}) {
      const int sharedBytes = sharedBytesFor(kernel, side);
      if (sharedBytes != 0) return {kernel, TileGrid(kernel.target.shape, side, side), sharedBytes};
    }
  }
  return {kernel, TileGrid(kernel.target.shape, 32, 32)};
}

void launchStagedTiles(const std::vector<WarpItem>& items, CudaStream stream) {
  const auto variantOf = [](const WarpKernel& kernel) {
    return std::tuple(kernel.source.shape.type, kernel.source.shape.channels, kernel.interpolation);
  };
  launchByVariant(items, variantOf, [&](const auto& table, const WarpKernel& kernel) {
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
  for (const WarpKernel& kernel : batch.kernels) {
    if (kernel.maxSamplesPerAxis > 1 && kernel.interpolation == Interpolation::Linear) {
      averaged.push_back(kernel);
      continue;
    }
    const WarpItem item = tiled(kernel);
    if (item.sharedBytes != 0) staged.push_back(item);
    if (item.sharedBytes == 0 || !kernel.fixedPoint) unstaged.push_back(item);
  }
  launchStagedTiles(staged, stream);
  launchUnstagedTiles(unstaged, stream);
  launchAveraged(averaged, stream);
}

}  // namespace warpix
