// The kernel that turns an image into the entropy-coded bytes of a baseline JPEG scan (ITU T.81, annex F).
// Each block is first coded on its own, and then placed by the sizes of those before it.
#pragma once

#include "kernels/jpeg/dct.hpp"

namespace warpix {

/// 63 coefficients, each with a code of up to 16 bits and a value of up to 10.
constexpr int kMaxJpegAcWords = divideRoundingUp(63 * 26, 32);
constexpr int kJpegAcSymbols = 256;
constexpr int kJpegDcSymbols = 12;
/// The blocks that a GPU places together.
constexpr int kJpegGroupBlocks = 256;

/// From 1 to 32 bits at the top of a word.
struct JpegBits {
  uint32_t word;
  int count;
};

/// A Huffman code at the top of a word, and its length in the lowest byte.
struct JpegCode {
  uint32_t packed;

  /// The code, and then `size` bits that tell `value` from the others of its size.
  WARPIX_HD JpegBits followedBy(int value, int size) const {
    const int count = int(packed & 255) + size;
    const uint32_t low = uint32_t(value < 0 ? value - 1 : value) & ((1U << size) - 1);
    return {(packed & ~255U) | low << (32 - count), count};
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

/// What codes the luma, or both chroma components.
struct JpegCoder {
  /// In zigzag order: half of each divisor, and 2^32 over it, rounded up, which is exact for 16-bit numbers.
  uint16_t halves[kJpegCoefficients];
  uint32_t reciprocals[kJpegCoefficients];
  JpegCode dc[kJpegDcSymbols];
  JpegCode ac[kJpegAcSymbols];

  /// To the nearest, and ties away from zero.
  WARPIX_HD int quantise(int coefficient, int k) const {
    const uint32_t magnitude = (coefficient < 0 ? -coefficient : coefficient) + halves[k];
    const int level = int(uint64_t(magnitude) * reciprocals[k] >> 32);
    return coefficient < 0 ? -level : level;
  }
};

struct JpegBlock {
  /// The `dc` of a block that only fills up its MCU. It repeats the level of the block before it.
  static constexpr int16_t kDummy = INT16_MIN;

  int16_t dc;
  uint16_t acBits;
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
  /// A count of turns, and a chain of sums each for bits and bytes.
  WARPIX_HD int links() const { return 1 + 2 * groups(); }
};

struct JpegScanKernel {
  static constexpr const char* kName = "jpeg scan";

  /// 8-bit grey or RGB.
  ImageView source;
  JpegLayout layout;
  JpegCoder coders[2];
  /// Where each coefficient of the zigzag lies in row order.
  uint8_t zigzag[kJpegCoefficients];

  /// Scratch, in the order of the scan. Word w of block b's AC codes is acWords[w * layout.blocks() + b].
  JpegBlock* blocks;
  uint32_t* acWords;
  /// Scratch for a GPU.
  uint64_t* links;

  /// Gets the first `capacity` bytes, and `size` the number that there are.
  uint8_t* target;
  uint32_t capacity;
  uint32_t* size;
};

void launch(const JpegScanKernel& kernel, ThreadPool& threads);
void launch(const JpegScanKernel& kernel, CudaStream stream);

/// Gathers one block's AC codes into its words.
class JpegWordWriter {
 public:
  WARPIX_HD JpegWordWriter(uint32_t* words, int step) : words_(words), step_(step) {}

  WARPIX_HD void add(JpegBits bits) {
    const int used = total_ & 31;
    word_ |= bits.word >> used;
    total_ += bits.count;
    if (used + bits.count < 32) return;
    *words_ = word_;
    words_ += step_;
    word_ = uint32_t(uint64_t(bits.word) << (32 - used));
  }

  /// Gives the number of bits.
  WARPIX_HD int finish() {
    *words_ = word_;
    return total_;
  }

 private:
  uint32_t* words_;
  int step_;
  uint32_t word_ = 0;
  int total_ = 0;
};

/// Fills in the scratch for block `slot` of an MCU. The AC codes are the coders', or a GPU's faster copies.
WARPIX_HD void codeJpegBlock(const JpegScanKernel& kernel, int mcu, int slot, const JpegCode* lumaAc,
                             const JpegCode* chromaAc) {
  constexpr int kEndOfBlock = 0x00;
  constexpr int kSixteenZeros = 0xF0;
  const JpegLayout& layout = kernel.layout;
  const int component = maxOf(0, slot - layout.lumaBlocks() + 1);
  int x = mcu % layout.mcuColumns * kJpegSide;
  int y = mcu / layout.mcuColumns * kJpegSide;
  if (component == 0) {
    x = x * layout.lumaSide + slot % 2 * kJpegSide;
    y = y * layout.lumaSide + slot / 2 * kJpegSide;
  }
  const JpegCoder& coder = kernel.coders[component == 0 ? 0 : 1];
  const JpegCode* ac = component == 0 ? lumaAc : chromaAc;
  const int index = mcu * layout.mcuBlocks + slot;
  JpegWordWriter writer(kernel.acWords + index, layout.blocks());
  int dc = JpegBlock::kDummy;
  int lastCoded = 0;
  if (x < kernel.source.shape.width && y < kernel.source.shape.height) {
    int16_t coefficients[kJpegCoefficients];
    transformJpegBlock(kernel.source, component, component != 0 && layout.lumaSide == 2, x, y, coefficients);
    dc = coder.quantise(coefficients[0], 0);
    WARPIX_NO_UNROLL
    for (int k = 1; k < kJpegCoefficients; ++k) {
      const int level = coder.quantise(coefficients[kernel.zigzag[k]], k);
      if (level == 0) continue;
      int zeros = k - lastCoded - 1;
      WARPIX_NO_UNROLL
      for (; zeros >= 16; zeros -= 16) writer.add(ac[kSixteenZeros].followedBy(0, 0));
      const int size = jpegSizeOf(level);
      writer.add(ac[16 * zeros + size].followedBy(level, size));
      lastCoded = k;
    }
  }
  if (lastCoded != kJpegCoefficients - 1) writer.add(ac[kEndOfBlock].followedBy(0, 0));
  kernel.blocks[index] = {int16_t(dc), uint16_t(writer.finish())};
}

/// The coded step from the level of the component's block before this one.
WARPIX_HD JpegBits jpegDcBits(const JpegScanKernel& kernel, int index) {
  const JpegLayout& layout = kernel.layout;
  const int slot = index % layout.mcuBlocks;
  const bool luma = slot < layout.lumaBlocks();
  int step = 0;
  if (const int dc = kernel.blocks[index].dc; dc != JpegBlock::kDummy) {
    int before = index - (!luma       ? layout.mcuBlocks
                          : slot == 0 ? layout.mcuBlocks - layout.lumaBlocks() + 1
                                      : 1);
    // An MCU never starts with a dummy.
    while (before >= 0 && kernel.blocks[before].dc == JpegBlock::kDummy) --before;
    step = dc - (before < 0 ? 0 : kernel.blocks[before].dc);
  }
  const int size = jpegSizeOf(step);
  return kernel.coders[luma ? 0 : 1].dc[size].followedBy(step, size);
}

WARPIX_HD uint32_t jpegBlockBits(const JpegScanKernel& kernel, int index) {
  return jpegDcBits(kernel, index).count + kernel.blocks[index].acBits;
}

/// Cuts bits into bytes, and puts a zero after each 0xFF so that it is not taken for a marker.
class JpegByteWriter {
 public:
  /// Drops the first `skipped` bits. Bytes from `capacity` on are only counted.
  WARPIX_HD JpegByteWriter(uint8_t* target, uint32_t position, uint32_t capacity, int skipped)
      : target_(target), position_(position), capacity_(capacity), count_(-skipped) {}

  WARPIX_HD void add(JpegBits bits) {
    pending_ = pending_ << bits.count | bits.word >> (32 - bits.count);
    WARPIX_NO_UNROLL
    for (count_ += bits.count; count_ >= 8; count_ -= 8) {
      const auto byte = uint8_t(pending_ >> (count_ - 8));
      put(byte);
      if (byte == 0xFF) put(0);
    }
  }

  WARPIX_HD bool withinByte() const { return count_ > 0; }
  /// Adds no more of the bits than the open byte has room for.
  WARPIX_HD void fillByte(JpegBits bits) {
    if (withinByte()) add({bits.word, minOf(bits.count, 8 - count_)});
  }
  WARPIX_HD uint32_t position() const { return position_; }

 private:
  WARPIX_HD void put(uint8_t byte) {
    if (position_ < capacity_) target_[position_] = byte;
    ++position_;
  }

  uint8_t* target_;
  uint32_t position_;
  uint32_t capacity_;
  uint64_t pending_ = 0;
  int count_;
};

/// Writes the bytes that begin within a block, from `position` on, and gives the position after them. The
/// last takes bits from the next blocks, so that no two blocks write to one byte. A `capacity` of 0 only
/// counts.
WARPIX_HD uint32_t placeJpegBlock(const JpegScanKernel& kernel, int index, uint32_t bitsBefore,
                                  uint32_t position, uint32_t capacity) {
  const int blocks = kernel.layout.blocks();
  JpegByteWriter writer(kernel.target, position, capacity, int((0U - bitsBefore) % 8));
  writer.add(jpegDcBits(kernel, index));
  const int acBits = kernel.blocks[index].acBits;
  WARPIX_NO_UNROLL
  for (int word = 0; 32 * word < acBits; ++word) {
    writer.add({kernel.acWords[word * blocks + index], minOf(32, acBits - 32 * word)});
  }
  for (int next = index + 1; next < blocks && writer.withinByte(); ++next) {
    writer.fillByte(jpegDcBits(kernel, next));
    writer.fillByte({kernel.acWords[next], kernel.blocks[next].acBits});
  }
  writer.fillByte({~0U, 8});
  return writer.position();
}

}  // namespace warpix
