// One launch for several levels of pyramids, or for the keypoints of several images. The tables are small
// ones, so a lone kernel needs no other.
#pragma once

#include "kernels/common/batch.cuh"

namespace warpix {

constexpr int tableCapacity(size_t itemBytes, size_t otherBytes = 0) {
  return int(minOf<size_t>(16, (kBatchTableBytes - otherBytes) / itemBytes));
}

template <class Kernel>
using LevelTable = BatchTable<Kernel, tableCapacity(sizeof(BatchItem<Kernel>) + sizeof(unsigned))>;

template <class Kernel>
void launchOnLevels(void (*function)(LevelTable<Kernel>), const std::vector<BatchItem<Kernel>>& levels,
                    dim3 block, CudaStream stream) {
  for (std::span rest = levels; !rest.empty();) {
    LevelTable<Kernel> table;
    rest = table.fill(rest);
    function<<<table.blocks, block, 0, stream>>>(table);
  }
}

/// The second axis of the grid is the image. The launch's further parameters take `kOtherBytes`.
template <class Kernel, size_t kOtherBytes = 0>
struct ImageTable {
  Kernel kernels[tableCapacity(sizeof(Kernel), kOtherBytes)];

  __device__ const Kernel& own() const { return kernels[blockIdx.y]; }
};

/// Each image gets at least `blocksOf(kernel)` blocks.
template <class Table, class Kernel, class BlocksOf, class... Others>
void launchOnImages(void (*function)(Table, Others...), Batch<Kernel> batch, const BlocksOf& blocksOf,
                    dim3 block, CudaStream stream, const Others&... others) {
  for (std::span rest = batch.kernels; !rest.empty();) {
    Table table;
    dim3 grid(1, unsigned(minOf(rest.size(), std::size(table.kernels))));
    for (unsigned i = 0; i < grid.y; ++i)
      grid.x = maxOf<unsigned>(grid.x, blocksOf(table.kernels[i] = rest[i]));
    function<<<grid, block, 0, stream>>>(table, others...);
    rest = rest.subspan(grid.y);
  }
}

}  // namespace warpix
