// The tiles of a warp that shared memory cannot serve: strong shrinking, the horizon, and antialiasing in
// perspective.
#include "kernels/warp/warp_patch.cuh"
#include "kernels/warp/warp_pixel.hpp"
#include "kernels/warp/warp_texel.cuh"

namespace warpix {
namespace {

/// One copy of this large function serves every kernel here.
template <class T, int N>
__device__ __noinline__ void writeAnyPixel(const WarpKernel& kernel, int x, int y) {
  warpPixel<T, N>(kernel, x, y);
}

template <class T, int N, class Table>
__global__ void __launch_bounds__(kTileThreads) warpUnstaged(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const auto& [kernel, grid, sharedBytes] = item;
  if (sharedBytes != 0) {
    bool staged = false;
    if (threadIdx.x < kWarpLanes) {
      const Footprint footprint = blockFootprint(kernel, grid, origin);
      staged = showsOnlyFill(kernel, footprint) ||
               patchFits(footprint, texelBytes(kernel.source.shape.pixelBytes()), sharedBytes);
    }
    if (__syncthreads_or(staged)) return;
  }
  const Column column = threadColumn(kernel, grid, origin);
  if (column.x >= kernel.target.shape.width) return;
#pragma unroll 1
  for (int y = column.top; y < column.top + column.rows; ++y) writeAnyPixel<T, N>(kernel, column.x, y);
}

/// sampleShift for each index in turn, with one division for all. Correcting a product with the reciprocal by
/// its exact remainder gives the rounded quotient (Markstein 1990).
class SampleShifts {
 public:
  __device__ explicit SampleShifts(int count) : count_(count), reciprocal_(1.0 / count) {}

  __device__ double next() {
    centre_ += 1;
    const double quotient = centre_ * reciprocal_;
    return fma(fma(-quotient, count_, centre_), reciprocal_, quotient) - 0.5;
  }

 private:
  double count_;
  double reciprocal_;
  double centre_ = -0.5;
};

/// warpPixel for a pixel of several samples that all lie before the horizon and need no folding. For any
/// other it writes nothing, and gives false.
template <class T, int C, int N>
__device__ bool averageNear(const WarpKernel& kernel, int x, int y) {
  const Projected<double> centre = project<double>(kernel.inverse, x, y);
  if (!(centre.depth > 0)) return false;
  const SampleGrid grid = sampleGridAt(kernel, centre);
  const int samples = grid.columns * grid.rows;
  if (samples == 1) return false;
  TexelWindow<T, C, N> window;
  double totals[4] = {-0.0, -0.0, -0.0, -0.0};
  const SampleShifts firstAcross(grid.columns);
  SampleShifts down(grid.rows);
#pragma unroll 1
  for (int row = 0; row < grid.rows; ++row) {
    const double sampleY = y + down.next();
    SampleShifts across = firstAcross;
#pragma unroll 1
    for (int column = 0; column < grid.columns; ++column) {
      const Projected<double> point = project(kernel.inverse, x + across.next(), sampleY);
      if (!(point.depth > 0 && fabs(point.x) < kNearLimit && fabs(point.y) < kNearLimit)) return false;
      const Position position = {nearToFixed(point.x), nearToFixed(point.y)};
      const int left = position.column() - tapsBefore(N);
      const int top = position.row() - tapsBefore(N);
      if (Footprint{left, top, left + N - 1, top + N - 1}.inside(kernel.source.shape)) {
#pragma unroll
        for (int i = 0; i < N * N; ++i)
          window.taps[i / N][i % N] =
              Texel<T, C>::of(kernel.source.row<T>(top + i / N) + size_t(left + i % N) * C);
      } else {
#pragma unroll
        for (int i = 0; i < N * N; ++i)
          window.taps[i / N][i % N] = texelWithBorder<T, C>(kernel, left + i % N, top + i / N);
      }
#pragma unroll
      for (int c = 0; c < C; ++c) {
        totals[c] += blendChannel<N>(window, fractionOf(position.x), fractionOf(position.y), c,
                                     C % 2 == 0 && c != C - 1 ? C - 1 : -1);
      }
    }
  }
  T* pixel = kernel.target.row<T>(y) + size_t(x) * C;
  const auto alpha = float(totals[C - 1] / samples);
#pragma unroll
  for (int c = 0; c < C; ++c) {
    const auto mean = float(totals[c] / samples);
    pixel[c] = toSample<T>(C % 2 == 0 && c != C - 1 ? unpremultiplied<N>(window, c, mean, alpha) : mean);
  }
  return true;
}

constexpr int kAveragedSide = 8;

/// A shrunk image has few pixels, so each gets a thread, in small blocks.
template <class T, int C, int N, class Table>
__global__ void __launch_bounds__(kAveragedSide* kAveragedSide)
    warpAveraged(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const WarpKernel& kernel = item.kernel;
  const int x = origin.x + int(threadIdx.x) % kAveragedSide;
  const int y = origin.y + int(threadIdx.x) / kAveragedSide;
  if (x >= kernel.target.shape.width || y >= kernel.target.shape.height) return;
  if (!averageNear<T, C, N>(kernel, x, y)) writeAnyPixel<T, N>(kernel, x, y);
}

}  // namespace

void launchUnstagedMeans(const std::vector<WarpKernel>& kernels, CudaStream stream) {
  std::vector<WarpItem> items;
  for (const WarpKernel& kernel : kernels)
    items.push_back({kernel, TileGrid(kernel.target.shape, kAveragedSide, kAveragedSide)});
  const auto variantOf = [](const WarpKernel& kernel) {
    return std::pair(kernel.source.shape.type, kernel.source.shape.channels);
  };
  launchFullTables(items, variantOf, [&](const auto& table, const WarpKernel& kernel) {
    withPixelType(kernel.source.shape, [&](auto sample, auto channels) {
      warpAveraged<decltype(sample), decltype(channels)::value, 2>
          <<<table.blocks, kAveragedSide * kAveragedSide, 0, stream>>>(table);
    });
  });
}

void launchUnstagedTiles(const std::vector<WarpItem>& items, CudaStream stream) {
  const auto variantOf = [](const WarpKernel& kernel) {
    return std::pair(kernel.source.shape.type, kernel.interpolation);
  };
  launchFullTables(items, variantOf, [&](const auto& table, const WarpKernel& kernel) {
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      withTapCount(kernel.interpolation, [&](auto taps) {
        warpUnstaged<decltype(sample), decltype(taps)::value>
            <<<table.blocks, kTileThreads, 0, stream>>>(table);
      });
    });
  });
}

}  // namespace warpix
