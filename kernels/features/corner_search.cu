// One pass from pixels to a list of corners: a block's scores never leave shared memory unless asked for.
#include "kernels/common/grid.cuh"
#include "kernels/common/tile.cuh"
#include "kernels/features/corner_search.cuh"

namespace warpix {
namespace {

/// A thread scores a strip of this size. Its loops unroll, and its windows then share their derivatives.
constexpr int kStripWidth = 2;
constexpr int kStripHeight = 16;
constexpr int kStripsAcross = 64;
constexpr int kStripsDown = 2;
constexpr int kThreads = kStripsAcross * kStripsDown;
/// The outermost scores are there only as neighbours of those that the block lists.
constexpr int kScoresAcross = kStripsAcross * kStripWidth;
constexpr int kScoresDown = kStripsDown * kStripHeight;

WARPIX_HD constexpr TileLayout cornerTileLayout() {
  return {kScoresAcross - 2, CornerSearchKernel::kHalo, kScoresDown - 2, CornerSearchKernel::kHalo};
}

// A set of a strip's pixels is a word with a bit for each, column by column.
static_assert(kStripWidth * kStripHeight <= 32 && kStripHeight < 32);

__device__ uint32_t stripBit(int x, int y) { return 1U << (x * kStripHeight + y); }

/// The strip's pixels that lie in [left, right) and [top, bottom).
__device__ uint32_t stripBits(int left, int right, int top, int bottom) {
  const uint32_t rows = ~0U << clampTo(top, 0, kStripHeight) & ~(~0U << clampTo(bottom, 0, kStripHeight));
  uint32_t bits = 0;
  for (int x = 0; x < kStripWidth; ++x) bits |= x >= left && x < right ? rows << x * kStripHeight : 0;
  return bits;
}

template <class Visit>
__device__ void forEachStripBit(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    const int bit = __ffs(bits) - 1;
    visit(bit / kStripHeight, bit % kStripHeight);
  }
}

/// Calls `store(x, y, score)` for the strip whose top-left pixel is at `corner`.
template <CornerMethod kMethod, class T, class Store>
__device__ void scoreStrip(const CornerSearchKernel& kernel, const T* corner, int pitch, Store store) {
  if constexpr (kMethod == CornerMethod::Fast) {
#pragma unroll 1
    for (int i = 0; i < kStripWidth * kStripHeight; ++i) {
      const T* centre = corner + i / kStripWidth * pitch + i % kStripWidth;
      const bool possible = mayBeFastCorner(centre, pitch, kernel.fastThreshold);
      store(i % kStripWidth, i / kStripWidth,
            possible ? scoreOfResponse(fastScore(centre, pitch, kernel.fastThreshold), kernel.scale) : 0.0F);
    }
  } else {
    // Each pixel is read once, into a rolling window of three rows.
    float pixels[3][kStripWidth + 4] = {};
    StructureTensor products[3][kStripWidth + 2] = {};
#pragma unroll
    for (int y = -2; y < kStripHeight + 2; ++y) {
#pragma unroll
      for (int x = 0; x < kStripWidth + 4; ++x) {
        pixels[0][x] = pixels[1][x];
        pixels[1][x] = pixels[2][x];
        pixels[2][x] = float(corner[y * pitch + x - 2]);
      }
      StructureTensor columns[kStripWidth + 2];
#pragma unroll
      for (int x = 0; x < kStripWidth + 2; ++x) {
        products[0][x] = products[1][x];
        products[1][x] = products[2][x];
        products[2][x] = productsOf(sobelPairAt(&pixels[1][x + 1], kStripWidth + 4));
        columns[x] = sumOfThree(products[0][x], products[1][x], products[2][x]);
      }
      if (y < 2) continue;
#pragma unroll
      for (int x = 0; x < kStripWidth; ++x) {
        store(x, y - 2,
              scoreOfWindow<kMethod>(sumOfThree(columns[x], columns[x + 1], columns[x + 2]), kernel.scale));
      }
    }
  }
}

template <CornerMethod kMethod, class T>
__global__ void __launch_bounds__(kThreads)
    searchCorners(const __grid_constant__ CornerSearchKernel kernel, TileGrid grid) {
  constexpr TileLayout kLayout = cornerTileLayout();
  __shared__ uint4 tileMemory[kLayout.bytes(sizeof(T)) / sizeof(uint4)];
  // A border of one cell lets every thread read neighbours. Those of the outermost scores decide nothing.
  __shared__ float cells[kScoresDown + 2][kScoresAcross + 2];
  __shared__ CornerTotals totals;
  if (threadIdx.x == 0) totals = {};
  const int2 origin = grid.origin();
  const Tile<T> tile = copyTileToShared<T>(tileMemory, kLayout, kernel.image, 1, origin, Border::Reflect101);

  // The strip's place among the scores, and in the image.
  const int column = threadIdx.x % kStripsAcross * kStripWidth;
  const int row = threadIdx.x / kStripsAcross * kStripHeight;
  const int left = origin.x - 1 + column;
  const int top = origin.y - 1 + row;
  const int width = kernel.image.shape.width;
  const int height = kernel.image.shape.height;
  const auto cell = [&](int x, int y) { return &cells[row + y + 1][column + x + 1]; };

  const int margin = kernel.margin();
  const uint32_t scored =
      stripBits(margin - left, width - margin - left, margin - top, height - margin - top);
  scoreStrip<kMethod>(
      kernel, tile.pixel(column - 1, row - 1), tile.pitch / int(sizeof(T)),
      [&](int x, int y, float score) { *cell(x, y) = (scored & stripBit(x, y)) != 0 ? score : 0.0F; });
  __syncthreads();

  uint32_t owned = stripBits(1 - column, minOf(kScoresAcross - 1 - column, width - left), 1 - row,
                             minOf(kScoresDown - 1 - row, height - top));
  if (kernel.scores.data != nullptr || kernel.region.data != nullptr) {
    forEachStripBit(owned, [&](int x, int y) {
      if (kernel.scores.data != nullptr) kernel.scores.row<float>(top + y)[left + x] = *cell(x, y);
      if (!kernel.inRegion(left + x, top + y)) owned &= ~stripBit(x, y);
    });
  }

  uint32_t listed = 0;
  uint32_t strongestBits = 0;
#pragma unroll
  for (int y = 0; y < kStripHeight; ++y) {
#pragma unroll
    for (int x = 0; x < kStripWidth; ++x) {
      if (isLocalPeak(cell(x, y - 1), cell(x, y), cell(x, y + 1))) listed |= stripBit(x, y);
      const uint32_t bits = bitCast<uint32_t>(*cell(x, y));
      if ((owned & stripBit(x, y)) != 0) strongestBits = max(strongestBits, bits);
    }
  }
  if (!kernel.suppress) {
    forEachStripBit(owned, [&](int x, int y) { listed |= *cell(x, y) > 0 ? stripBit(x, y) : 0; });
  }
  listed &= owned;

  CornerKey* keys = kernel.keys + reserveCorners(*kernel.tally, totals, __popc(listed), strongestBits);
  forEachStripBit(listed, [&](int x, int y) { *keys++ = cornerKey(*cell(x, y), left + x, top + y, width); });
}

template <class T>
auto searchFor(CornerMethod method) {
  if (method == CornerMethod::Harris) return searchCorners<CornerMethod::Harris, T>;
  if (method == CornerMethod::ShiTomasi) return searchCorners<CornerMethod::ShiTomasi, T>;
  return searchCorners<CornerMethod::Fast, T>;
}

}  // namespace

void launch(const CornerSearchKernel& kernel, CudaStream stream) {
  if (launchOnBytes(kernel, stream)) return;
  const TileGrid grid(kernel.image.shape, cornerTileLayout().width, cornerTileLayout().height);
  withSampleType(kernel.image.shape.type, [&](auto sample) {
    searchFor<decltype(sample)>(kernel.method)<<<grid.blocks, kThreads, 0, stream>>>(kernel, grid);
  });
}

}  // namespace warpix
