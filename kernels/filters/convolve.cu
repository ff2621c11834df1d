#include "kernels/filters/convolve.cuh"

namespace warpix {

void launch(Batch<ConvolveKernel> batch, CudaStream stream) {
  std::vector<ConvolveKernel> small, medium;
  for (const ConvolveKernel& kernel : batch.kernels) {
    if (kernel.fitsIn(ConvolveKernel::kSmallSide)) {
      small.push_back(kernel);
    } else if (kernel.fitsIn(kBlockTaps)) {
      medium.push_back(kernel);
    } else {
      convolveByLines(kernel, stream);
    }
  }
  convolveInRegisters(small, stream);
  convolveByTiles(medium, stream);
}

}  // namespace warpix
