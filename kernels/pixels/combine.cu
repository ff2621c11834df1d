#include "kernels/common/launches.cuh"
#include "kernels/pixels/combine.hpp"

namespace warpix {
namespace {

template <class T, CombineOp kOp>
struct CombineChunks {
  static int2 threads(const CombineKernel& kernel) {
    return {chunksPerRow(kernel.target), kernel.target.shape.height};
  }

  static __device__ void run(const CombineKernel& kernel, int x, int y) {
    if (x >= chunksPerRow(kernel.target) || y >= kernel.target.shape.height) return;
    const auto a = Chunk<T>::load(kernel.source, x, y);
    const auto b = Chunk<T>::load(kernel.other, x, y);
    Chunk<T> result;
#pragma unroll
    for (int i = 0; i < Chunk<T>::kSamples; ++i)
      result.samples[i] = combinedSample<kOp>(a.samples[i], b.samples[i], kernel.weight);
    result.store(kernel.target, x, y);
  }
};

}  // namespace

void launch(Batch<CombineKernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const CombineKernel& kernel, const auto& use) {
    if (!kernel.isPlain()) return use(EachPixel<CombineFormula>());
    withSampleType(kernel.target.shape.type, [&](auto sample) {
      withPlainOp(kernel.op, [&](auto op) { use(CombineChunks<decltype(sample), decltype(op)::value>()); });
    });
  });
}

}  // namespace warpix
