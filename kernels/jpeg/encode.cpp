// The GPU's arithmetic in plain loops, so that it can be tested without one. Images on the host go to
// libjpeg.
#include "kernels/jpeg/encode.hpp"

#include "core/thread_pool.hpp"

namespace warpix {

void launch(const JpegScanKernel& kernel, ThreadPool& threads) {
  const JpegLayout& layout = kernel.layout;
  threads.forEach(layout.groups(), [&](size_t group) {
    const int first = int(group) * kJpegGroupBlocks;
    for (int i = first; i < minOf(first + kJpegGroupBlocks, layout.blocks()); ++i) {
      codeJpegBlock(kernel, i / layout.mcuBlocks, i % layout.mcuBlocks, kernel.coders[0].ac,
                    kernel.coders[1].ac);
    }
  });
  uint32_t bits = 0;
  uint32_t bytes = 0;
  for (int i = 0; i < layout.blocks(); ++i) {
    bytes = placeJpegBlock(kernel, i, bits, bytes, kernel.capacity);
    bits += jpegBlockBits(kernel, i);
  }
  *kernel.size = bytes;
}

}  // namespace warpix
