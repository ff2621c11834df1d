// The magnitude kernels without their shared-memory tile, to measure what the tile gains.
#pragma once

#include "kernels/filters/derivatives.hpp"

namespace warpix::bench {

enum class DirectLoads : uint8_t {
  /// The product's own code, with its wide loads and register reuse, pointed at global memory.
  Runs,
  /// One pixel a thread, read sample by sample.
  Samples,
};

/// For 8-bit RGB. It pays nothing for borders: it reads a row above and below the image, which must be there.
void launchDirect(const MagnitudeKernel& kernel, DirectLoads loads, CudaStream stream);

/// For three float channels.
void launchDirect(const FieldLengthKernel& kernel, DirectLoads loads, CudaStream stream);

}  // namespace warpix::bench
