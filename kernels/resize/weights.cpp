#include "kernels/resize/weights.hpp"

#include <numeric>

#include "core/thread_pool.hpp"

namespace warpix {

void launch(const ResizeWeightsKernel& kernel, ThreadPool& threads) {
  // Enough work to be worth waking a thread for. Only Lanczos weights take more than a few instructions.
  const int tapsPerTask = kernel.axis.filter == ResizeFilter::Lanczos ? 512 : 65536;
  const int spansPerTask = divideRoundingUp(tapsPerTask, kernel.axis.maxTaps);
  threads.forEach(divideRoundingUp(kernel.axis.to, spansPerTask), [&](size_t task) {
    const auto [axis, taps] = kernel;
    std::vector<double> exact(axis.maxTaps);
    const int begin = int(task) * spansPerTask;
    for (int i = begin; i < minOf(begin + spansPerTask, axis.to); ++i) {
      const TapSpan span = taps.spans[i] = axis.span(i);
      for (int k = 0; k < span.count; ++k) exact[k] = axis.weight(i, span.first + k);
      const double sum = std::accumulate(exact.begin(), exact.begin() + span.count, 0.0);
      for (int k = 0; k < span.count; ++k) taps.weightsOf(i)[k] = float(exact[k] / sum);
    }
  });
}

}  // namespace warpix
