#include "kernels/jpeg/reduced.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/reduced.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// A window that is refilled without a branch, to 56 bits or more.
struct SerialBits {
  const uint8_t* next;
  uint64_t window = 0;
  uint32_t count = 0;

  HWY_INLINE void refill() {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    window |= __builtin_bswap64(word) >> count;
    next += (63 - count) / 8;
    count |= 56;
  }
  HWY_INLINE uint32_t peek() const { return uint32_t(window >> 32); }
  HWY_INLINE void skip(uint32_t bits) {
    window <<= bits;
    count -= bits;
  }
  /// Negative once it has passed `end`.
  ptrdiff_t bitsBefore(const uint8_t* end) const { return 8 * (end - next) + count; }
};

/// What the blocks of one component share.
struct SerialComponent {
  const CodeBook* books;
  const CodeLookup* lookups;
  /// In row order, by zigzag order.
  uint8_t places[64];
  int steps[64];
  int dc;
};

/// `coefficients` are zeros, and get their quantised values in row order.
HWY_INLINE bool readNextBlock(SerialBits& bits, SerialComponent& component, int16_t* coefficients) {
  bits.refill();
  ScanCode code = codeAt(component.lookups[0], component.books[0], bits.peek());
  component.dc += code.valueIn(bits.peek());
  if (code.advance() != 1 || std::abs(component.dc) >= 1 << kMostDcBits) return false;
  bits.skip(code.bits());
  coefficients[0] = int16_t(component.dc);
  const CodeLookup& lookup = component.lookups[1];
  for (uint32_t zigzag = 0; zigzag < 63;) {
    // The window still holds the head of a code, so the lookup need not wait for the refill.
    code = {lookup.codes[bits.window >> (64 - CodeLookup::kHeadBits)]};
    bits.refill();
    const uint32_t next = bits.peek();
    if (HWY_UNLIKELY(code.packed == 0)) code = codeAt(lookup, component.books[1], next);
    bits.skip(code.bits());
    zigzag += code.advance();
    if (zigzag > 63) return code.valueBits() == 0;
    coefficients[component.places[zigzag]] = int16_t(code.valueIn(next));
  }
  return true;
}

constexpr int kMostMcuBlocks = 10;

/// Each block of an MCU.
struct McuBlock {
  SerialComponent* component;
  const CodedPlane* plane;
  /// From the MCU's first sample in that plane.
  size_t offset;
  alignas(64) int16_t coefficients[64];
};

/// Apart from the transforms, which would otherwise wait for each block's last stores.
HWY_NOINLINE bool readNextMcu(SerialBits& scan, const uint8_t* end, McuBlock* blocks, uint32_t count) {
  SerialBits bits = scan;
  for (uint32_t i = 0; i < count; ++i) {
    if (!readNextBlock(bits, *blocks[i].component, blocks[i].coefficients) || bits.bitsBefore(end) < 0)
      return false;
  }
  scan = bits;
  return true;
}

/// Leaves the block's coefficients zero.
HWY_NOINLINE bool transformBlock(McuBlock& block, uint32_t column, uint32_t row) {
  const CodedPlane& plane = *block.plane;
  int values[64];
  int energy = 0;
  for (int i = 0; i < 64; ++i) {
    values[i] =
        minOf(maxOf(block.coefficients[i] * block.component->steps[i], -kMostBlockNorm), kMostBlockNorm);
    energy += values[i] * values[i];
    block.coefficients[i] = 0;
  }
  const size_t origin = (size_t(row) * plane.mcuHeight * plane.stride + column * plane.mcuWidth) * plane.side;
  return energy < kMostBlockNorm * kMostBlockNorm &&
         storeBlockSamples<1>(values, plane.side, plane.samples + origin + block.offset, plane.stride);
}

bool decodeSerially(const JpegDecodeJob& job) {
  const CodedScan& scan = job.scan;
  makeCodeLookups(job);
  const uint32_t componentCount = scan.bookCount / 2;
  SerialComponent components[3];
  McuBlock blocks[kMostMcuBlocks] = {};
  for (uint32_t c = 0; c < componentCount; ++c) {
    components[c] = {job.books + 2 * c, scan.lookups + 2 * c};
    for (int zigzag = 0; zigzag < 64; ++zigzag) {
      const uint32_t step = job.dequantisers[c].steps[zigzag];
      components[c].places[zigzag] = step % 64;
      components[c].steps[step % 64] = int(step / 64);
    }
    const CodedPlane& plane = job.planes[c];
    for (uint32_t i = 0; i < plane.mcuWidth * plane.mcuHeight; ++i) {
      const size_t offset = (i / plane.mcuWidth * plane.stride + i % plane.mcuWidth) * plane.side;
      blocks[plane.firstInMcu + i] = {&components[c], &plane, offset};
    }
  }

  const auto* bytes = reinterpret_cast<const uint8_t*>(scan.words);
  const uint32_t across = job.planes[0].blocksAcross / job.planes[0].mcuWidth;
  for (uint32_t interval = 0, mcu = 0; interval < scan.intervalCount; ++interval) {
    SerialBits bits{bytes + scan.intervals[interval].firstByte};
    const uint8_t* end = bytes + scan.intervals[interval + 1].firstByte;
    for (SerialComponent& component : components) component.dc = 0;
    const uint32_t endMcu = minOf((interval + 1) * scan.blocksPerInterval, scan.blockCount) / scan.mcu.blocks;
    for (; mcu < endMcu; ++mcu) {
      if (!readNextMcu(bits, end, blocks, scan.mcu.blocks)) return false;
      for (uint32_t i = 0; i < scan.mcu.blocks; ++i) {
        if (!transformBlock(blocks[i], mcu % across, mcu / across)) return false;
      }
    }
    if (bits.bitsBefore(end) >= 8) return false;
  }

  const PlanePicture picture = job.picture;
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; x += kPlaneRun) convertPlaneRun(picture, x, y);
  }
  return true;
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(decodeSerially);

bool decodeReducedScan(const JpegDecodeJob& job) { return HWY_DYNAMIC_DISPATCH(decodeSerially)(job); }

}  // namespace warpix
#endif
