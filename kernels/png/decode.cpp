// libdeflate and libpng do this work on the CPU, so this form serves to check the algorithm.
#include "kernels/png/decode.hpp"

#include "core/thread_pool.hpp"

namespace warpix {

template <class Stage>
void launch(const PngDecodeKernel<Stage>& kernel, ThreadPool& threads) {
  threads.forEach(kernel.jobCount, [&](size_t i) {
    PngVerdict& verdict = kernel.verdicts[i];
    Stage stage{};
    for (uint32_t task = 0; task < Stage::tasksOf(kernel.jobs[i]) && verdict.flawed == 0; ++task) {
      if (!stage.run(kernel.jobs[i], task, verdict.sums)) verdict.flawed = 1;
    }
  });
}

#define WARPIX_PNG_CPU_LAUNCH(Stage) template void launch(const PngDecodeKernel<Stage>&, ThreadPool&);
WARPIX_PNG_DECODE_STAGES(WARPIX_PNG_CPU_LAUNCH)

}  // namespace warpix
