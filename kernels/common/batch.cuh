// One CUDA launch for many images. The table of images travels as the kernel's parameter, so it needs no
// allocation and no upload, and blocks read it through the constant cache.
#pragma once

#include <algorithm>
#include <tuple>

#include "kernels/common/batch.hpp"
#include "kernels/common/grid.cuh"

namespace warpix {

/// One image's share of a launch.
template <class Kernel>
struct BatchItem {
  Kernel kernel;
  TileGrid grid;
  /// The dynamic shared memory that each of its blocks needs.
  int sharedBytes = 0;
};

/// What one block works on: an image, and the top-left pixel of a tile of its grid.
template <class Kernel>
struct BlockTile {
  const BatchItem<Kernel>& item;
  int2 origin;
};

/// The parameter of a batched CUDA kernel, which declares it `const __grid_constant__`.
template <class Kernel, int kCapacity>
struct BatchTable {
  BatchItem<Kernel> items[kCapacity];
  /// The items' blocks follow each other in the launch's grid.
  unsigned firstBlocks[kCapacity];
  int count = 0;
  /// The launch's grid size and dynamic shared memory.
  unsigned blocks = 0;
  int sharedBytes = 0;

  /// Takes items from the front of `rest`, which is not empty, for as long as they fit. Returns the others.
  std::span<const BatchItem<Kernel>> fill(std::span<const BatchItem<Kernel>> rest) {
    constexpr uint64_t kMaxBlocks = INT32_MAX;
    do {
      items[count] = rest.front();
      firstBlocks[count] = blocks;
      blocks += rest.front().grid.blocks;
      sharedBytes = maxOf(sharedBytes, rest.front().sharedBytes);
      rest = rest.subspan(1);
    } while (++count < kCapacity && !rest.empty() &&
             uint64_t(blocks) + rest.front().grid.blocks <= kMaxBlocks);
    return rest;
  }

  __device__ __forceinline__ BlockTile<Kernel> blockTile() const {
    if constexpr (kCapacity == 1) {
      return {items[0], items[0].grid.origin()};
    } else {
      int low = 0;
      for (int high = count; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (firstBlocks[middle] <= blockIdx.x) {
          low = middle;
        } else {
          high = middle;
        }
      }
      return {items[low], items[low].grid.originOf(blockIdx.x - firstBlocks[low])};
    }
  }
};

/// Every CUDA version allows 4 KB of parameters. This leaves room for a table's totals and a few others.
constexpr size_t kBatchTableBytes = 4096 - 48;

/// Groups the items by `variantOf(kernel)`, a key for all that selects the CUDA kernel and its block size,
/// and calls `launchTable(table, kernel)` for each table of a group. `kernel` is any one of the table's.
template <class Kernel, class VariantOf, class LaunchTable>
void launchByVariant(std::vector<BatchItem<Kernel>> items, VariantOf variantOf, LaunchTable launchTable) {
  using Item = BatchItem<Kernel>;
  for (auto begin = items.begin(); begin != items.end();) {
    const auto variant = variantOf(begin->kernel);
    const auto end = std::partition(begin, items.end(),
                                    [&](const Item& item) { return variantOf(item.kernel) == variant; });
    for (std::span<const Item> rest(begin, end); !rest.empty();) {
      const auto launchNext = [&](auto table) {
        rest = table.fill(rest);
        launchTable(table, table.items[0].kernel);
      };
      // A table of one puts the parameters at fixed addresses, which is faster.
      if (rest.size() == 1) {
        launchNext(BatchTable<Kernel, 1>());
      } else {
        launchNext(BatchTable<Kernel, kBatchTableBytes / (sizeof(Item) + sizeof(unsigned))>());
      }
    }
    begin = end;
  }
}

}  // namespace warpix
