// Running a batch of kernels on a stream.
#pragma once

#include <vector>

#include "device/stream.hpp"
#include "kernels/common/batch.hpp"

namespace warpix {

/// Queues independent kernels together. A GPU takes all that share a variant in one launch, or in a few if
/// they are very many.
template <class Kernel>
void runBatch(Stream& stream, const std::vector<Kernel>& kernels) {
  if (!kernels.empty()) stream.run(Batch<Kernel>(kernels));
}

}  // namespace warpix
