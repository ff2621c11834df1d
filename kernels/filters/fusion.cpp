// The compiler vectorises the loop over a row for the formulas on planes.
#include "kernels/filters/fusion.hpp"

#include "core/thread_pool.hpp"
#include "kernels/filters/mosaic.hpp"

namespace warpix::fusion {

template <class Formula>
void launch(const GridKernel<Formula>& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.grid, [&](int begin, int end) {
    const Formula formula = kernel.formula;  // Stores cannot change a local copy.
    const int last = kernel.grid.width - 1;
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x <= last; x += maxOf(last, 1)) formula.template at<false>(x, y);
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int x = 1; x < last; ++x) formula.template at<true>(x, y);
    }
  });
}

WARPIX_LAUNCH_FUSION_FORMULAS(ThreadPool&)
WARPIX_LAUNCH_MOSAIC_FORMULAS(ThreadPool&)

}  // namespace warpix::fusion
