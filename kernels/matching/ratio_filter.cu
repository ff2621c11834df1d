#include "kernels/common/launches.cuh"
#include "kernels/matching/ratio_filter.hpp"

namespace warpix {
namespace {

struct EachQuery {
  static int2 threads(const RatioTestKernel& kernel) {
    return {kBodyBlockWidth, divideRoundingUp(kernel.queries, kBodyBlockWidth)};
  }
  static __device__ void run(const RatioTestKernel& kernel, int x, int y) {
    const int query = y * kBodyBlockWidth + x;
    if (query < kernel.queries) kernel.test(query);
  }
};

}  // namespace

void launch(Batch<RatioTestKernel> batch, CudaStream stream) { launchBody<EachQuery>(batch, stream); }

}  // namespace warpix
