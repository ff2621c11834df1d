// libjpeg-turbo does this work on the CPU, so this form serves to check the formulas and needs no SIMD.
#include "kernels/jpeg/planes.hpp"

#include "core/thread_pool.hpp"

namespace warpix {

void launch(const PlanesToPixelsKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.target.shape;
  threads.forRowBands(shape, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      uint8_t* pixel = kernel.target.row(y);
      for (int x = 0; x < shape.width; ++x, pixel += shape.channels) {
        shape.channels == 1 ? pixelOfPlanes<1>(kernel, x, y, pixel) : pixelOfPlanes<3>(kernel, x, y, pixel);
      }
    }
  });
}

}  // namespace warpix
