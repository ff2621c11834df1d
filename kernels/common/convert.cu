#include "kernels/common/batch.cuh"
#include "kernels/common/convert.hpp"

namespace warpix {
namespace {

/// A thread makes this many adjacent samples, and stores them at once.
constexpr int kSamplesPerThread = 4;

template <class From>
__device__ float valueOfSample(const ConvertKernel& kernel, const From* row, size_t sample) {
  const int channels = kernel.source.shape.channels;
  if (channels == kernel.target.shape.channels) return float(row[sample]);
  if (kernel.channels == ConvertKernel::Channels::Luma)
    return float(lumaOfPixel(row + sample * channels, channels));
  const size_t x = channels == 4 ? sample / 3 : sample;
  const int c = channels == 4 ? int(sample % 3) : 0;
  return flattened(row[x * channels + c], row[x * channels + channels - 1], kernel.background[c]);
}

template <class From, class To, class Table>
__global__ void convert(const __grid_constant__ Table table) {
  struct alignas(kSamplesPerThread * sizeof(To)) Group {
    To samples[kSamplesPerThread];
  };
  const auto [item, origin] = table.blockTile();
  const ConvertKernel& kernel = item.kernel;
  const size_t rowSamples = size_t(kernel.target.shape.width) * kernel.target.shape.channels;
  const size_t groupIndex = size_t(origin.x) + threadIdx.x;
  const int y = origin.y + int(threadIdx.y);
  if (groupIndex * kSamplesPerThread >= rowSamples || y >= kernel.target.shape.height) return;
  Group group;
#pragma unroll
  for (int i = 0; i < kSamplesPerThread; ++i) {
    const size_t sample = minOf(groupIndex * kSamplesPerThread + i, rowSamples - 1);
    group.samples[i] = rescaled<To>(kernel, valueOfSample(kernel, kernel.source.row<From>(y), sample));
  }
  // The last group of a row may end in its padding.
  kernel.target.row<Group>(y)[groupIndex] = group;
}

}  // namespace

void launch(Batch<ConvertKernel> batch, CudaStream stream) {
  const dim3 block(64, 4);
  std::vector<BatchItem<ConvertKernel>> items;
  for (const ConvertKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.target.shape;
    const auto groups =
        int(divideRoundingUp<size_t>(size_t(shape.width) * shape.channels, kSamplesPerThread));
    items.push_back({kernel, TileGrid({groups, shape.height}, int(block.x), int(block.y))});
  }
  const auto variantOf = [](const ConvertKernel& kernel) {
    return std::pair(kernel.source.shape.type, kernel.target.shape.type);
  };
  launchByVariant(items, variantOf, [&](const auto& table, const ConvertKernel& kernel) {
    withSampleType(kernel.source.shape.type, [&](auto from) {
      withSampleType(kernel.target.shape.type, [&](auto to) {
        convert<decltype(from), decltype(to)><<<table.blocks, block, 0, stream>>>(table);
      });
    });
  });
}

}  // namespace warpix
