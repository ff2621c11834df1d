#include "kernels/pixels/sauvola.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/sauvola.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// All columns are summed together, so that the compiler vectorises these loops.
template <class T, int kChannels>
void sauvolaBlocksOf(const SauvolaKernel kernel, int first, int end) {
  const int width = kernel.source.shape.width, height = kernel.source.shape.height;
  std::vector<WindowSums> running(width), windows(width),
      kept(size_t(width) * std::min(kernel.side(), height));
  const auto keptRow = [&](int y) { return &kept[size_t(y % kernel.side()) * width]; };
  const auto clear = [&] { std::fill(running.begin(), running.end(), WindowSums()); };
  const auto add = [&](int y) HWY_ATTR {
    const T* row = kernel.source.row<T>(y);
    for (int x = 0; x < width; ++x) running[x] = running[x] + kernel.sumsOf<kChannels>(row, x);
  };
  const auto keep = [&](int y) { std::copy(running.begin(), running.end(), keptRow(y)); };
  const auto finish = [&](int y) HWY_ATTR {
    WindowSums* columns = keptRow(y);
    for (int x = 0; x < width; ++x) columns[x] = columns[x] + running[x];
    for (int block = 0; block < kernel.blocksOf(width); ++block)
      kernel.sumBlock(
          block, width, [&](int x) { return columns[x]; }, windows.data(), 1);
    const SauvolaKernel own = kernel;
    const T* HWY_RESTRICT samples = own.source.row<T>(y);
    const WindowSums* HWY_RESTRICT sums = windows.data();
    uint8_t* HWY_RESTRICT to = own.target.row(y);
    for (int x = 0; x < own.source.shape.width; ++x)
      to[x] = own.verdict(own.sumsOf<kChannels>(samples, x), sums[x]);
  };
  for (int block = first; block < end; ++block) kernel.visitBlock(block, height, clear, add, keep, finish);
}

void sauvolaBlocks(const SauvolaKernel& kernel, int first, int end) {
  withSampleType(kernel.source.shape.type, [&]<class T>(T) HWY_ATTR {
    kernel.source.shape.hasAlpha() ? sauvolaBlocksOf<T, 2>(kernel, first, end)
                                   : sauvolaBlocksOf<T, 1>(kernel, first, end);
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(sauvolaBlocks);

void launch(const SauvolaKernel& kernel, ThreadPool& threads) {
  constexpr int kRowsPerTask = 128;
  const int blocks = kernel.blocksOf(kernel.source.shape.height);
  const int perTask = divideRoundingUp(kRowsPerTask, kernel.side());
  threads.forEach(divideRoundingUp(blocks, perTask), [&](size_t task) {
    const int first = int(task) * perTask;
    HWY_DYNAMIC_DISPATCH(sauvolaBlocks)(kernel, first, std::min(first + perTask, blocks));
  });
}

}  // namespace warpix
#endif
