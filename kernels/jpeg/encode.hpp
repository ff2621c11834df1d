// The kernel that turns a batch of images into the entropy-coded bytes of baseline JPEG scans (ITU T.81,
// annex F), one straight after another. A scan is cut into groups of blocks. Each block is first coded on its
// own, and then placed by the sizes of those before it.
#pragma once

#include "kernels/jpeg/dct.hpp"

namespace warpix {

/// The whole words of 63 coefficients, each with a code of up to 16 bits and a value of up to 10.
constexpr int kMaxJpegAcWords = 63 * 26 / 32;
constexpr int kJpegAcSymbols = 256;
constexpr int kJpegDcSymbols = 12;
/// Whole warps of MCUs, whether these have 1, 3 or 6 blocks.
constexpr int kJpegGroupBlocks = 192;

/// Up to 32 bits at the bottom of a word.
struct JpegBits {
  uint32_t value;
  int count;
};

/// A Huffman code, above its length in the lowest byte.
struct JpegCode {
  uint32_t packed;

  /// The code, and then `size` bits that tell `value` from the others of its size.
  WARPIX_HD JpegBits followedBy(int value, int size) const {
    const uint32_t low = uint32_t(value < 0 ? value - 1 : value) & ((1U << size) - 1);
    return {packed >> 8 << size | low, int(packed & 255) + size};
  }
};

/// The number of bits in the value's magnitude.
WARPIX_HD int jpegSizeOf(int value) {
  const int magnitude = value < 0 ? -value : value;
#ifdef __CUDA_ARCH__
  return 32 - __clz(magnitude);
#else
  return magnitude == 0 ? 0 : 32 - __builtin_clz(magnitude);
#endif
}

struct alignas(8) JpegQuantiser {
  /// 2^32 over the divisor, rounded up, which is exact for 16-bit numbers.
  uint32_t reciprocal;
  uint16_t half;
  /// Where its coefficient lies in row order.
  uint16_t place;

  /// To the nearest, and ties away from zero.
  WARPIX_HD int operator()(int coefficient) const {
    const uint32_t magnitude = (coefficient < 0 ? -coefficient : coefficient) + half;
    const int level = int(uint64_t(magnitude) * reciprocal >> 32);
    return coefficient < 0 ? -level : level;
  }
};

/// What codes the luma, or both chroma components.
struct JpegCoder {
  /// In zigzag order.
  JpegQuantiser quantisers[kJpegCoefficients];
  JpegCode dc[kJpegDcSymbols];
  JpegCode ac[kJpegAcSymbols];
};

/// An MCU is 1 or 2x2 luma blocks, and in a colour image one block each of Cb and Cr.
struct JpegLayout {
  int lumaSide;
  int mcuBlocks;
  int mcuColumns;
  int mcus;

  WARPIX_HD int lumaBlocks() const { return lumaSide * lumaSide; }
  WARPIX_HD int blocks() const { return mcus * mcuBlocks; }
  WARPIX_HD int groups() const { return divideRoundingUp(blocks(), int(kJpegGroupBlocks)); }
  /// Of block `slot` in an MCU.
  WARPIX_HD int component(int slot) const { return maxOf(0, slot - lumaBlocks() + 1); }
};

/// The blocks from one marker to the next.
struct JpegScan {
  /// 8-bit grey or RGB.
  ImageView source;
  JpegLayout layout;
  /// Among all groups of the batch.
  int firstGroup;
  /// The second byte of the marker that ends it.
  uint8_t marker;
};

struct JpegScanKernel {
  static constexpr const char* kName = "jpeg scan";
  /// A count of turns, and four words for each group to tell the next ones.
  static constexpr size_t linksFor(size_t groups) { return 1 + 4 * groups; }

  /// For luma and for chroma.
  const JpegCoder* coders;
  const JpegScan* scans;
  const int* scanOfGroup;
  int groups;
  /// Zeros, as scratch for a GPU.
  uint64_t* links;

  /// Holds the scans and their markers if they all fit.
  uint8_t* target;
  uint64_t capacity;
  /// Gets the position after each scan's marker, whether they fit or not.
  uint64_t* ends;
};

void launch(const JpegScanKernel& kernel, ThreadPool& threads);
void launch(const JpegScanKernel& kernel, CudaStream stream);

/// The AC codes of a block. Their whole words are kept apart, so that a GPU holds this in registers.
struct JpegAcBits {
  /// The latest bits, at the bottom.
  uint64_t latest = 0;
  int count = 0;

  WARPIX_HD void add(JpegBits bits, uint32_t* words) {
    const int word = count >> 5;
    latest = latest << bits.count | bits.value;
    count += bits.count;
    if (count >> 5 != word) words[word] = uint32_t(latest >> (count & 31));
  }

  /// Those after the whole words.
  WARPIX_HD JpegBits rest() const { return {uint32_t(latest) & ((1U << (count & 31)) - 1), count & 31}; }
};

/// What the blocks of a group tell one another. They are numbered in the order of the scan.
struct JpegGroup {
  /// The level of a block that only fills up its MCU. It repeats that of the block before it.
  static constexpr int16_t kDummy = INT16_MIN;

  /// A block's last 8 bits, or all that it has.
  struct Tail {
    uint8_t bits;
    uint8_t count;
  };

  /// Quantised DC coefficients.
  int16_t levels[kJpegGroupBlocks];
  Tail tails[kJpegGroupBlocks];
  /// What the scan's earlier groups ended with: 16 bits of each component's level, and 8 bits of code.
  uint64_t earlierLevels;
  uint8_t earlierBits;

  /// The level of the component's block before this one. `index` may lie in the MCU after the group.
  WARPIX_HD int levelBefore(const JpegLayout& layout, int index, int slot) const {
    const int component = layout.component(slot);
    int before = index - (component != 0 ? layout.mcuBlocks
                          : slot == 0    ? layout.mcuBlocks - layout.lumaBlocks() + 1
                                         : 1);
    // An MCU never starts with a dummy.
    while (before >= 0 && levels[before] == kDummy) --before;
    return before < 0 ? int16_t(earlierLevels >> 16 * component) : levels[before];
  }

  /// The next group's earlierLevels.
  WARPIX_HD uint64_t lastLevels(const JpegLayout& layout) const {
    uint64_t last = uint16_t(levelBefore(layout, kJpegGroupBlocks, 0));
    for (int slot = layout.lumaBlocks(); slot < layout.mcuBlocks; ++slot) {
      last |= uint64_t(uint16_t(levelBefore(layout, kJpegGroupBlocks + slot, slot)))
              << 16 * layout.component(slot);
    }
    return last;
  }

  /// The 8 bits of code before a block, or before the next group.
  WARPIX_HD uint8_t bitsBefore(int index) const {
    uint32_t bits = 0;
    int count = 0;
    for (; count < 8 && index > 0; count += tails[index].count)
      bits |= uint32_t(tails[--index].bits) << count;
    return uint8_t(count < 8 ? bits | uint32_t(earlierBits) << count : bits);
  }
};

/// One block on its way to the file. All blocks of a group take each step before any takes the next.
class JpegBlock {
 public:
  /// Block `slot` of MCU `mcu` in the scan's group `group`. `acWords` has room for kMaxJpegAcWords.
  WARPIX_HD JpegBlock(const JpegScan& scan, int group, int mcu, int slot, uint32_t* acWords)
      : scan_(scan),
        mcu_(group * (kJpegGroupBlocks / scan.layout.mcuBlocks) + mcu),
        slot_(slot),
        index_(mcu * scan.layout.mcuBlocks + slot),
        acWords_(acWords) {}

  /// In its group.
  WARPIX_HD int index() const { return index_; }
  /// A scan's last group need not be full.
  WARPIX_HD bool exists() const { return mcu_ < scan_.layout.mcus; }
  WARPIX_HD bool endsScan() const {
    return mcu_ == scan_.layout.mcus - 1 && slot_ == scan_.layout.mcuBlocks - 1;
  }

  /// The first step. `coefficients` is scratch for 64 of them, kStep apart.
  template <int kStep>
  WARPIX_HD void codeAc(const JpegCoder* coders, JpegGroup& group, int16_t* coefficients) {
    constexpr int kEndOfBlock = 0x00;
    constexpr int kSixteenZeros = 0xF0;
    const JpegLayout& layout = scan_.layout;
    const int component = layout.component(slot_);
    int x = mcu_ % layout.mcuColumns * kJpegSide;
    int y = mcu_ / layout.mcuColumns * kJpegSide;
    if (component == 0) {
      x = x * layout.lumaSide + slot_ % 2 * kJpegSide;
      y = y * layout.lumaSide + slot_ / 2 * kJpegSide;
    }
    const JpegCoder& coder = coders[component == 0 ? 0 : 1];
    int dc = JpegGroup::kDummy;
    int lastCoded = 0;
    if (x < scan_.source.shape.width && y < scan_.source.shape.height) {
      transformJpegBlock<kStep>(scan_.source, component, component != 0 && layout.lumaSide == 2, x, y,
                                coefficients);
      dc = coder.quantisers[0](coefficients[0]);
      WARPIX_NO_UNROLL
      for (int k = 1; k < kJpegCoefficients; ++k) {
        const JpegQuantiser quantise = coder.quantisers[k];
        const int level = quantise(coefficients[quantise.place * kStep]);
        if (level == 0) continue;
        int zeros = k - lastCoded - 1;
        WARPIX_NO_UNROLL
        for (; zeros >= 16; zeros -= 16) ac_.add(coder.ac[kSixteenZeros].followedBy(0, 0), acWords_);
        const int size = jpegSizeOf(level);
        ac_.add(coder.ac[16 * zeros + size].followedBy(level, size), acWords_);
        lastCoded = k;
      }
    }
    if (lastCoded != kJpegCoefficients - 1) ac_.add(coder.ac[kEndOfBlock].followedBy(0, 0), acWords_);
    group.levels[index_] = int16_t(dc);
  }

  /// The second step. Gives the number of the block's bits.
  WARPIX_HD int codeDc(const JpegCoder* coders, JpegGroup& group) {
    const int level = group.levels[index_];
    const int step = level == JpegGroup::kDummy ? 0 : level - group.levelBefore(scan_.layout, index_, slot_);
    const int size = jpegSizeOf(step);
    dc_ = coders[slot_ < scan_.layout.lumaBlocks() ? 0 : 1].dc[size].followedBy(step, size);
    const int count = dc_.count + ac_.count;
    group.tails[index_] = {uint8_t(dc_.value << minOf(ac_.count, 8) | ac_.latest), uint8_t(minOf(count, 8))};
    return count;
  }

  /// The last step, once the scan's bits before the block are counted. Calls `put` for the bytes that end
  /// within the block, so that no two blocks write to one. A zero follows 0xFF, which would begin a marker.
  template <class Put>
  WARPIX_HD void place(const JpegGroup& group, uint64_t bitsBefore, Put&& put) const {
    uint64_t pending = group.bitsBefore(index_);
    int count = int(bitsBefore % 8);
    const auto add = [&](JpegBits bits) {
      pending = pending << bits.count | bits.value;
      WARPIX_NO_UNROLL
      for (count += bits.count; count >= 8; count -= 8) {
        const auto byte = uint8_t(pending >> (count - 8));
        put(byte);
        if (byte == 0xFF) put(uint8_t(0));
      }
    };
    add(dc_);
    WARPIX_NO_UNROLL
    for (int word = 0; word < ac_.count >> 5; ++word) add({acWords_[word], 32});
    add(ac_.rest());
    if (!endsScan()) return;
    add({0x7F, 7});  // Fills up a byte that has begun.
    put(uint8_t(0xFF));
    put(scan_.marker);
  }

 private:
  const JpegScan& scan_;
  int mcu_;
  int slot_;
  int index_;
  uint32_t* acWords_;
  JpegAcBits ac_;
  JpegBits dc_{};
};

}  // namespace warpix
