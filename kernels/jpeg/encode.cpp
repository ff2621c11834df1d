// The GPU's steps in plain loops, so that they can be tested without one. Images on the host go to libjpeg.
#include "kernels/jpeg/encode.hpp"

#include <vector>

namespace warpix {

void launch(const JpegScanKernel& kernel, ThreadPool& /*threads*/) {
  std::vector<uint32_t> acWords(size_t(kJpegGroupBlocks) * kMaxJpegAcWords);
  std::vector<JpegBlock> blocks;
  JpegGroup group{};
  uint64_t bits = 0;
  uint64_t position = 0;
  const auto put = [&](uint8_t byte) {
    if (position < kernel.capacity) kernel.target[position] = byte;
    ++position;
  };
  for (int turn = 0; turn < kernel.groups; ++turn) {
    const JpegScan& scan = kernel.scans[kernel.scanOfGroup[turn]];
    const JpegLayout& layout = scan.layout;
    const bool first = turn == scan.firstGroup;
    group.earlierLevels = first ? 0 : group.lastLevels(layout);
    group.earlierBits = first ? 0 : group.bitsBefore(kJpegGroupBlocks);
    if (first) bits = 0;
    blocks.clear();
    for (int i = 0; i < kJpegGroupBlocks; ++i) {
      const JpegBlock block(scan, turn - scan.firstGroup, i / layout.mcuBlocks, i % layout.mcuBlocks,
                            &acWords[size_t(i) * kMaxJpegAcWords]);
      if (block.exists()) blocks.push_back(block);
    }
    int16_t coefficients[kJpegCoefficients];
    for (JpegBlock& block : blocks) block.codeAc<1>(kernel.coders, group, coefficients);
    for (JpegBlock& block : blocks) {
      const int count = block.codeDc(kernel.coders, group);
      block.place(group, bits, put);
      bits += count;
    }
    kernel.ends[kernel.scanOfGroup[turn]] = position;
  }
}

}  // namespace warpix
