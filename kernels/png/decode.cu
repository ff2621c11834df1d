#include "kernels/png/decode.hpp"

namespace warpix {
namespace {

template <class Stage>
__global__ void __launch_bounds__(Stage::kLanes) runPngStage(const PngDecodeKernel<Stage> kernel) {
  __shared__ Stage stage;
  // The last job that starts by this block.
  uint32_t index = 0;
  for (uint32_t end = kernel.jobCount; end - index > 1;) {
    const uint32_t middle = (index + end) / 2;
    (kernel.firstTasks[middle] <= blockIdx.x ? index : end) = middle;
  }
  PngVerdict& verdict = kernel.verdicts[index];
  // Another block may set it meanwhile, so one lane reads it for all.
  if (Stage::onOneLane([&] { return verdict.flawed != 0; })) return;
  const PngDecodeJob job = kernel.jobs[index];
  if (!stage.run(job, blockIdx.x - kernel.firstTasks[index], verdict.sums)) verdict.flawed = 1;
}

}  // namespace

template <class Stage>
void launch(const PngDecodeKernel<Stage>& kernel, CudaStream stream) {
  runPngStage<<<kernel.taskCount, Stage::kLanes, 0, stream>>>(kernel);
}

#define WARPIX_PNG_GPU_LAUNCH(Stage) template void launch(const PngDecodeKernel<Stage>&, CudaStream);
WARPIX_PNG_DECODE_STAGES(WARPIX_PNG_GPU_LAUNCH)

}  // namespace warpix
