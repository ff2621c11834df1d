// From the codes of a JPEG block to its samples. Every rounding is the one that libjpeg makes.
#pragma once

#include "kernels/jpeg/subsequences.hpp"

namespace warpix {

/// A bound on the Euclidean norm of a block's dequantised coefficients. The transform is orthogonal, and its
/// first pass scales by 4 sqrt(8), so the sum of two of that pass's results stays within 16 times the norm,
/// and fits the 16 bits that libjpeg-turbo's SIMD gives it. Samples have a norm of up to 1,024, which
/// quantising could double only if every coefficient lay just at half of its step.
constexpr int kMostBlockNorm = 2000;

/// The blocks of one component, and the plane that they fill.
struct CodedPlane {
  uint8_t* samples;
  /// A multiple of 8.
  uint32_t stride;
  /// The samples that a block gives each way: 8, 4, 2 or 1.
  uint32_t side;
  uint32_t blocksAcross;
  uint32_t blockCount;
  /// Its blocks within an MCU.
  uint32_t mcuWidth;
  uint32_t mcuHeight;
  uint32_t firstInMcu;

  size_t bytes() const { return size_t(blockCount / blocksAcross) * side * stride; }
};

/// In zigzag order: 64 times the quantiser, plus the coefficient's place in row order.
struct alignas(16) Dequantisers {
  uint32_t steps[64];
};

/// The inverse of the DCT of Loeffler, Ligtenberg and Moschytz with 13-bit factors, multiplied out. With a
/// side under 8, each result is the mean of 2 or 4 neighbours.
template <int kSide>
WARPIX_HD void inverseJpegDct(const int* in, int shift, int* out) {
  shift += kSide == 8 ? 0 : kSide == 4 ? 1 : 2;
  const int base = in[0] * (65536 / kSide) + (1 << (shift - 1));
  const auto store = [&](int i, int even, int odd) {
    out[i] = (even + odd) >> shift;
    out[kSide - 1 - i] = (even - odd) >> shift;
  };
  if constexpr (kSide == 8) {
    const int outer = 10703 * in[2] + 4433 * in[6];
    const int inner = 4433 * in[2] - 10704 * in[6];
    const int sum = base + 8192 * in[4];
    const int difference = base - 8192 * in[4];
    store(0, sum + outer, 11363 * in[1] + 9633 * in[3] + 6437 * in[5] + 2260 * in[7]);
    store(1, difference + inner, 9633 * in[1] - 2259 * in[3] - 11362 * in[5] - 6436 * in[7]);
    store(2, difference - inner, 6437 * in[1] - 11362 * in[3] + 2261 * in[5] + 9633 * in[7]);
    store(3, sum - outer, 2260 * in[1] - 6436 * in[3] + 9633 * in[5] - 11363 * in[7]);
  } else if constexpr (kSide == 4) {
    const int even = 15137 * in[2] - 6270 * in[6];
    store(0, base + even, 20995 * in[1] + 7373 * in[3] - 4926 * in[5] - 4176 * in[7]);
    store(1, base - even, 8697 * in[1] - 17799 * in[3] + 11893 * in[5] - 1730 * in[7]);
  } else {
    store(0, base, 29692 * in[1] - 10426 * in[3] + 6967 * in[5] - 5906 * in[7]);
  }
}

/// Coefficients lie `kStep` apart. False if a sample is so far out of range that libjpeg's portable code
/// would wrap it, where its SIMD saturates.
template <int kSide, int kStep, class Coefficient>
WARPIX_HD bool storeInverseDct(const Coefficient* coefficients, uint8_t* to, size_t stride) {
  // Columns keep two fractional bits, which rows drop with a factor of 8.
  constexpr int kColumnShift = 11;
  constexpr int kRowShift = 18;
  int rows[kSide][8];
#ifdef __CUDA_ARCH__
  WARPIX_UNROLL
#else
  WARPIX_NO_UNROLL  // As a loop, it is vectorised.
#endif
  for (int x = 0; x < 8; ++x) {
    int column[8];
    int result[kSide];
    WARPIX_UNROLL
    for (int y = 0; y < 8; ++y) column[y] = coefficients[(8 * y + x) * kStep];
    inverseJpegDct<kSide>(column, kColumnShift, result);
    WARPIX_UNROLL
    for (int y = 0; y < kSide; ++y) rows[y][x] = result[y];
  }
  struct alignas(kSide) Samples {
    uint8_t levels[kSide];
  };
  uint32_t reach = 0;
  WARPIX_UNROLL
  for (int y = 0; y < kSide; ++y) {
    int result[kSide];
    inverseJpegDct<kSide>(rows[y], kRowShift, result);
    Samples samples;
    WARPIX_UNROLL
    for (int x = 0; x < kSide; ++x) {
      reach |= uint32_t(result[x] + 512);
      samples.levels[x] = uint8_t(minOf(maxOf(result[x] + 128, 0), 255));
    }
    *reinterpret_cast<Samples*>(to + y * stride) = samples;
  }
  return reach < 1024;
}

/// The same for any side, 1 included.
template <int kStep, class Coefficient>
WARPIX_HD bool storeBlockSamples(const Coefficient* coefficients, uint32_t side, uint8_t* to, size_t stride) {
  if (side == 8) return storeInverseDct<8, kStep>(coefficients, to, stride);
  if (side == 4) return storeInverseDct<4, kStep>(coefficients, to, stride);
  if (side == 2) return storeInverseDct<2, kStep>(coefficients, to, stride);
  *to = uint8_t(clampTo(((coefficients[0] + 4) >> 3) + 128, 0, 255));
  return true;
}

/// What decoding a plane's blocks reads, in the fastest memory that there is.
struct BlockInput {
  const CodeBook& book;
  const CodeLookup& lookup;
  const Dequantisers& dequantisers;
};

/// Decodes the plane's block `index`, in row order, of a scan that was indexed without a flaw. `coefficients`
/// are 64 zeros, `kStep` apart. False if libjpeg's transform might overflow.
template <int kStep>
WARPIX_HD bool decodeScanBlock(const CodedScan& scan, const CodedPlane& plane, const BlockInput& input,
                               uint32_t index, int16_t* coefficients) {
  const uint32_t x = index % plane.blocksAcross;
  const uint32_t y = index / plane.blocksAcross;
  const uint32_t mcu = (y / plane.mcuHeight * plane.blocksAcross + x) / plane.mcuWidth;
  const uint32_t inMcu = plane.firstInMcu + y % plane.mcuHeight * plane.mcuWidth + x % plane.mcuWidth;
  const BlockStart start = scan.starts[mcu * scan.mcu.blocks + inMcu];

  int energy = 0;
  const auto put = [&](uint32_t zigzag, int quantised) {
    const uint32_t step = input.dequantisers.steps[zigzag];
    const int value = minOf(maxOf(quantised * int(step / 64), -kMostBlockNorm), kMostBlockNorm);
    energy += value * value;
    coefficients[step % 64 * kStep] = int16_t(value);
  };
  put(0, start.dc);
  if (plane.side > 1) {
    ScanBits bits(scan.words, start.bit);
    for (uint32_t zigzag = 0; zigzag < 63;) {
      const uint32_t next = bits.peek();
      const ScanCode code = codeAt(input.lookup, input.book, next);
      bits.skip(code.bits());
      zigzag += code.advance();
      if (zigzag < 64) put(zigzag, code.valueIn(next));
    }
  }
  if (energy >= kMostBlockNorm * kMostBlockNorm) return false;

  uint8_t* to = plane.samples + (size_t(y) * plane.stride + x) * plane.side;
  return storeBlockSamples<kStep>(coefficients, plane.side, to, plane.stride);
}

}  // namespace warpix
