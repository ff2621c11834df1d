#include "kernels/common/batch.cuh"
#include "kernels/common/value_range.hpp"

namespace warpix {
namespace {

constexpr int kTileWidth = 256;
constexpr int kTileRows = 64;

template <class Table>
__global__ void valueRange(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const ValueRangeKernel& kernel = item.kernel;
  const ImageShape& shape = kernel.source.shape;
  const int x = origin.x + int(threadIdx.x);
  ValueRange range;
  if (x < shape.width) {
    for (int y = origin.y; y < minOf(origin.y + kTileRows, shape.height); ++y) {
      const float* pixel = kernel.source.row<float>(y) + size_t(x) * shape.channels;
      for (int c = 0; c < shape.channels; ++c) range.add(pixel[c]);
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    range.merge({__shfl_xor_sync(~0U, range.invertedLeast, distance),
                 __shfl_xor_sync(~0U, range.greatest, distance)});
  }
  if (threadIdx.x % 32 == 0) {
    atomicMax(&kernel.range->invertedLeast, range.invertedLeast);
    atomicMax(&kernel.range->greatest, range.greatest);
  }
}

}  // namespace

void launch(Batch<ValueRangeKernel> batch, CudaStream stream) {
  std::vector<BatchItem<ValueRangeKernel>> items;
  for (const ValueRangeKernel& kernel : batch.kernels)
    items.push_back({kernel, TileGrid(kernel.source.shape, kTileWidth, kTileRows)});
  const auto oneVariant = [](const ValueRangeKernel&) { return 0; };
  launchByVariant(items, oneVariant, [&](const auto& table, const ValueRangeKernel&) {
    valueRange<<<table.blocks, kTileWidth, 0, stream>>>(table);
  });
}

}  // namespace warpix
