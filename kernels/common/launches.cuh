// Batched launches of kernels that need no more than a grid. Such a kernel is a struct, its body, with
// `threads(kernel)`, how many it needs across and down, and `run(kernel, x, y)`. Whole blocks run, so x and y
// may lie beyond that.
#pragma once

#include <map>

#include "kernels/common/batch.cuh"
#include "kernels/common/pixel_access.hpp"

namespace warpix {

constexpr int kBodyBlockWidth = 32;
constexpr int kBodyBlockHeight = 8;

template <class Body, class Table>
__global__ void __launch_bounds__(kBodyBlockWidth* kBodyBlockHeight)
    runBody(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  Body::run(item.kernel, origin.x + int(threadIdx.x), origin.y + int(threadIdx.y));
}

/// Gathers independent kernels by their bodies.
template <class Kernel>
class Launches {
 public:
  template <class Body>
  void add(const Kernel& kernel, Body /*body*/) {
    const int2 threads = Body::threads(kernel);
    groups_[&launchAll<Body>].push_back(
        {kernel, TileGrid({threads.x, threads.y}, kBodyBlockWidth, kBodyBlockHeight)});
  }

  void run(CudaStream stream) const {
    for (const auto& [launchGroup, items] : groups_) launchGroup(items, stream);
  }

 private:
  using Items = std::vector<BatchItem<Kernel>>;

  template <class Body>
  static void launchAll(const Items& items, CudaStream stream) {
    const auto oneVariant = [](const Kernel&) { return 0; };
    launchByVariant(items, oneVariant, [&](const auto& table, const Kernel&) {
      runBody<Body><<<table.blocks, dim3(kBodyBlockWidth, kBodyBlockHeight), 0, stream>>>(table);
    });
  }

  std::map<void (*)(const Items&, CudaStream), Items> groups_;
};

/// `choose(kernel, use)` calls `use` with the body for that kernel.
template <class Kernel, class Choose>
void launchBodies(Batch<Kernel> batch, CudaStream stream, const Choose& choose) {
  Launches<Kernel> launches;
  for (const Kernel& kernel : batch.kernels) choose(kernel, [&](auto body) { launches.add(kernel, body); });
  launches.run(stream);
}

template <class Body, class Kernel>
void launchBody(Batch<Kernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const Kernel&, const auto& use) { use(Body()); });
}

/// For a body that is a template over the samples of the kernel's source.
template <template <class> class Body, class Kernel>
void launchBySampleType(Batch<Kernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const Kernel& kernel, const auto& use) {
    withSampleType(kernel.source.shape.type, [&](auto sample) { use(Body<decltype(sample)>()); });
  });
}

/// The body of a pointwise formula: a thread for each pixel of the target.
template <class Formula>
struct EachPixel {
  template <class Kernel>
  static int2 threads(const Kernel& kernel) {
    return {kernel.target.shape.width, kernel.target.shape.height};
  }
  template <class Kernel>
  static __device__ void run(const Kernel& kernel, int x, int y) {
    if (x < kernel.target.shape.width && y < kernel.target.shape.height)
      Formula::make(kernel, OnePixel{x, y});
  }
};

/// The samples of one widest load. A row is a whole number of chunks.
template <class T>
struct alignas(kRowAlignment) Chunk {
  static constexpr int kSamples = kRowAlignment / sizeof(T);

  T samples[kSamples];

  static __device__ Chunk load(const ImageView& image, size_t index, int y) {
    const uint4 bits = __ldg(image.row<uint4>(y) + index);
    return bitCast<Chunk>(bits);
  }
  __device__ void store(const ImageView& image, size_t index, int y) const {
    image.row<uint4>(y)[index] = bitCast<uint4>(*this);
  }
};

WARPIX_HD int chunksPerRow(const ImageView& image) { return int(image.stride / kRowAlignment); }

}  // namespace warpix
