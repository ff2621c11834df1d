#include "kernels/common/batch.cuh"
#include "kernels/resize/weights.hpp"

namespace warpix {
namespace {

constexpr int kWeightThreads = 128;

/// How many neighbouring lanes share a span: a power of two, and a tap each if a warp has enough.
int lanesPerSpan(const AxisFilter& axis) {
  int lanes = 1;
  while (lanes < minOf(axis.maxTaps, 32)) lanes *= 2;
  return lanes;
}

/// The lanes of a span evaluate its taps side by side, and then each adds them all up in order.
template <class Table>
__global__ void __launch_bounds__(kWeightThreads) resizeWeights(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  const AxisFilter& axis = item.kernel.axis;
  const int lanes = kWeightThreads / item.grid.tileWidth;
  const int lane = int(threadIdx.x) % lanes;
  const int index = origin.x + int(threadIdx.x) / lanes;
  // Lanes past the end of the axis still take part in the shuffles.
  const TapSpan span = index < axis.to ? axis.span(index) : TapSpan{};
  double sum = 0;
  double firstWeight = 0;
  for (int k = lane; k - lane < axis.maxTaps; k += lanes) {
    const double weight = k < span.count ? axis.weight(index, span.first + k) : 0;
    if (k == lane) firstWeight = weight;
    for (int i = 0; i < minOf(lanes, axis.maxTaps); ++i) sum += __shfl_sync(~0U, weight, i, lanes);
  }
  if (index >= axis.to) return;
  const AxisTaps& taps = item.kernel.taps;
  if (lane == 0) taps.spans[index] = span;
  for (int k = lane; k < span.count; k += lanes)
    taps.weightsOf(index)[k] = float((k == lane ? firstWeight : axis.weight(index, span.first + k)) / sum);
}

}  // namespace

void launch(Batch<ResizeWeightsKernel> batch, CudaStream stream) {
  std::vector<BatchItem<ResizeWeightsKernel>> items;
  for (const ResizeWeightsKernel& kernel : batch.kernels)
    items.push_back({kernel, TileGrid({kernel.axis.to, 1}, kWeightThreads / lanesPerSpan(kernel.axis), 1)});
  const auto oneVariant = [](const ResizeWeightsKernel&) { return 0; };
  launchByVariant(items, oneVariant, [&](const auto& table, const ResizeWeightsKernel&) {
    resizeWeights<<<table.blocks, kWeightThreads, 0, stream>>>(table);
  });
}

}  // namespace warpix
