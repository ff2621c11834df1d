#include "vision/pixels/integral.hpp"

#include "kernels/pixels/integral.hpp"

namespace warpix {

void integrate(Stream& stream, const Image& image, void* sums) {
  IntegralKernel kernel{image.view(), sums};
  const Buffer scratch =
      stream.array<int64_t>(stream.onGpu() ? kernel.scratchRows() * kernel.rowSamples() : 0);
  kernel.scratch = scratch.data<int64_t>();
  stream.run(kernel);
}

}  // namespace warpix
