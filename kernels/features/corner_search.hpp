// What the CPU's two corner searches share.
#pragma once

#include <span>

#include "kernels/features/corners.hpp"

namespace warpix {

/// Adds one part's corners and its highest score to the kernel's, from any thread.
void addCorners(const CornerSearchKernel& kernel, std::span<const CornerKey> keys, uint32_t strongestBits);

/// FAST in integers, if the image has 8 bits, the threshold is whole and there is no region. Otherwise false.
bool trySearchingBytes(const CornerSearchKernel& kernel, ThreadPool& threads);

}  // namespace warpix
