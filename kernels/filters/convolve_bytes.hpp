// The CPU's convolution of 8-bit samples with a few whole weights. Such sums are exact in 16 bits as in
// floats, and a vector holds twice as many.
#pragma once

#include "kernels/filters/convolve.hpp"

namespace warpix {

struct WholeTap {
  /// From the pixel.
  int x;
  int y;
  int16_t weight;
};

/// False, with nothing done, if the kernel is of another kind.
bool tryConvolvingBytes(const ConvolveKernel& kernel, ThreadPool& threads);

}  // namespace warpix
