#include <algorithm>
#include <functional>

#include "core/thread_pool.hpp"
#include "kernels/features/corners.hpp"

namespace warpix {

void launch(const WideSuppressionKernel& kernel, ThreadPool& threads) {
  constexpr size_t kBatch = 1024;
  const size_t count = kernel.tally->found;
  const uint32_t weakest = kernel.tally->weakestBits(kernel.quality);
  threads.forEach(divideRoundingUp(count, kBatch), [&](size_t batch) {
    for (size_t i = batch * kBatch; i < minOf((batch + 1) * kBatch, count); ++i) {
      CornerKey& key = kernel.keys[i];
      for (int reach = 1; reach < kernel.radius && cornerScoreBits(key) >= weakest;) {
        reach = nextReach(reach, kernel.radius);
        if (isOutranked(kernel.scores, key, reach, 0, 1)) key = 0;
      }
    }
  });
}

void launch(const StrongestCornersKernel& kernel, ThreadPool& /*threads*/) {
  CornerKey weakest = CornerKey(kernel.tally->weakestBits(kernel.quality)) << 32;
  size_t count = 0;
  for (size_t i = 0, found = kernel.tally->found; i < found; ++i) {
    if (kernel.keys[i] < weakest) continue;
    kernel.chosen[count++] = kernel.keys[i];
    // Cutting the list back whenever it doubles raises the least key that is kept, so soon few corners pass.
    if (count == 2 * size_t(kernel.limit)) {
      std::nth_element(kernel.chosen, kernel.chosen + kernel.limit, kernel.chosen + count, std::greater());
      count = kernel.limit;
      weakest = kernel.chosen[count];
    }
  }
  kernel.tally->chosen = uint32_t(count);
}

}  // namespace warpix
