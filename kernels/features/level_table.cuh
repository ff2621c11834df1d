// One launch for several levels of a pyramid. Its table is a small one, so a lone level needs no other.
#pragma once

#include "kernels/common/batch.cuh"

namespace warpix {

template <class Kernel>
using LevelTable = BatchTable<Kernel, 8>;

template <class Kernel>
void launchOnLevels(void (*function)(LevelTable<Kernel>), const std::vector<BatchItem<Kernel>>& levels,
                    dim3 block, CudaStream stream) {
  for (std::span rest = levels; !rest.empty();) {
    LevelTable<Kernel> table;
    rest = table.fill(rest);
    function<<<table.blocks, block, 0, stream>>>(table);
  }
}

}  // namespace warpix
