// Where an image is flat, its scan repeats one MCU, and a walk that is out of step stays so. The true state
// would cross such a run by one subsequence a round, so it is predicted instead. That is only a guess: the
// walks must still join.
#pragma once

#include "kernels/jpeg/subsequences.hpp"

namespace warpix {

/// The MCU whose blocks all have a DC difference of 0 and no AC coefficients. A phase is one of its bits.
struct FlatMcu {
  static constexpr uint32_t kMostBits = 64;

  /// 0 if the tables lack its codes, or it is too long.
  uint32_t bits;
  /// By phase: the next 32 bits of a run, and the state of a walk that enters a subsequence there.
  uint32_t windows[kMostBits];
  ScanState states[kMostBits];
  /// By block: the phases of its DC code and of its end-of-block code.
  uint8_t phases[10][2];
};

/// A bit for each phase in which a run could start the subsequence and last beyond its end. There are several
/// if the MCU repeats within itself, as when optimised tables make it all zeros.
WARPIX_HD uint64_t flatPhasesOf(const FlatMcu& flat, const WalkInput& input, uint32_t firstByte) {
  const uint32_t first = 8 * (firstByte - input.firstByte);
  const uint32_t start = ScanBits(input.words, first).peek();
  uint64_t phases = 0;
  for (uint32_t phase = 0; phase < flat.bits; ++phase) {
    bool matches = start == flat.windows[phase];
    for (uint32_t bit = 32; matches && bit <= 8 * kSubsequenceBytes; bit += 32)
      matches = ScanBits(input.words, first + bit).peek() == flat.windows[(phase + bit) % flat.bits];
    phases |= uint64_t(matches ? 1 : 0) << phase;
  }
  return phases;
}

/// The state after `count` flat subsequences that were entered in `entry`. `phases` are those of the last.
WARPIX_HD ScanState stateAfterFlatRun(const FlatMcu& flat, ScanState entry, uint32_t count, uint64_t phases) {
  constexpr uint32_t kBits = 8 * kSubsequenceBytes;
  const uint32_t firstCode = flat.phases[blockIn(entry)][coefficientIn(entry) == 0 ? 0 : 1];
  uint32_t phase = (firstCode + 32 * flat.bits - spilledBitsIn(entry) + (count - 1) * kBits) % flat.bits;
  while ((phases >> phase & 1) == 0) phase = phase + 1 == flat.bits ? 0 : phase + 1;
  return flat.states[(phase + kBits) % flat.bits];
}

}  // namespace warpix
