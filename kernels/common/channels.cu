#include "kernels/common/batch.cuh"
#include "kernels/common/channels.hpp"

namespace warpix {
namespace {

template <class T, class Table>
__global__ void makePixels(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const int x = origin.x + int(threadIdx.x);
  const int y = origin.y + int(threadIdx.y);
  const ImageShape& shape = item.kernel.target.shape;
  if (x < shape.width && y < shape.height) item.kernel.template makePixel<T>(x, y);
}

template <class Kernel>
void makeEachPixel(Batch<Kernel> batch, CudaStream stream) {
  const dim3 block(64, 4);
  std::vector<BatchItem<Kernel>> items;
  for (const Kernel& kernel : batch.kernels)
    items.push_back({kernel, TileGrid(kernel.target.shape, int(block.x), int(block.y))});
  const auto variantOf = [](const Kernel& kernel) { return kernel.target.shape.type; };
  launchByVariant(items, variantOf, [&](const auto& table, const Kernel& kernel) {
    withSampleType(kernel.target.shape.type, [&](auto sample) {
      makePixels<decltype(sample)><<<table.blocks, block, 0, stream>>>(table);
    });
  });
}

}  // namespace

void launch(Batch<CopyChannelsKernel> batch, CudaStream stream) { makeEachPixel(batch, stream); }

void launch(Batch<GapKernel> batch, CudaStream stream) { makeEachPixel(batch, stream); }

}  // namespace warpix
