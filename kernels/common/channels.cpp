#include "kernels/common/channels.hpp"

#include "core/thread_pool.hpp"

namespace warpix {
namespace {

template <class Kernel>
void makeEachPixel(const Kernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    withSampleType(kernel.target.shape.type, [&]<class T>(T) {
      const Kernel own = kernel;  // Stores cannot change a local copy.
      for (int y = begin; y < end; ++y) {
        for (int x = 0; x < own.target.shape.width; ++x) own.template makePixel<T>(x, y);
      }
    });
  });
}

}  // namespace

void launch(const CopyChannelsKernel& kernel, ThreadPool& threads) { makeEachPixel(kernel, threads); }

void launch(const GapKernel& kernel, ThreadPool& threads) { makeEachPixel(kernel, threads); }

}  // namespace warpix
