// Finding where each block of a baseline JPEG scan starts, in parallel (Weissenberger and Schmidt,
// arXiv 2111.09219). The scan is cut into subsequences. Huffman codes are self-synchronising: a walk that
// starts in a wrong state soon falls into step with the true one. So all subsequences are walked at once, and
// again until each starts in the state in which the one before it ended.
#pragma once

#include "kernels/jpeg/scan_codes.hpp"

namespace warpix {

/// An odd number of words, so that neighbouring threads read different banks of shared memory.
constexpr uint32_t kSubsequenceBytes = 108;
/// The subsequences of a sequence, which one thread block synchronises.
constexpr uint32_t kSequenceLength = 256;
/// Of each of the two passes. More would keep a batch waiting for longer than a core takes over the file.
constexpr int kMostSynchronisingRounds = 128;

/// Where a walk stands as it enters a subsequence. A restart interval starts in state 0, which is also the
/// first guess.
using ScanState = uint16_t;
constexpr ScanState kNotWalked = 0xFFFF;

/// `spilledBits` are those that the code before takes of the subsequence, and `block` counts within the MCU.
WARPIX_HD ScanState scanStateOf(uint32_t spilledBits, uint32_t block, uint32_t coefficient) {
  return ScanState(spilledBits | block << 5 | coefficient << 9);
}
WARPIX_HD uint32_t spilledBitsIn(ScanState state) { return state & 31; }
WARPIX_HD uint32_t blockIn(ScanState state) { return state >> 5 & 15; }
WARPIX_HD uint32_t coefficientIn(ScanState state) { return state >> 9; }

/// A count of blocks under the sums of each component's DC differences, so that one prefix sum gives all
/// four. Fields borrow from each other and wrap. They come apart again while each is in range, which is
/// checked at every block.
using ScanTally = uint64_t;
constexpr int kTallyBlockBits = 25;
constexpr int kTallyDcBits = 13;
/// The subsequence that passes a scan's last block can still count its own, of two bits or more each.
constexpr uint32_t kMostScanBlocks = (1U << kTallyBlockBits) - 8 * kSubsequenceBytes;

/// Each restart interval starts a new subsequence.
struct RestartInterval {
  uint32_t firstByte;
  uint32_t firstSubsequence;
};

/// The last walk of a subsequence. The last of a restart interval needs none, and ends in state 0.
struct SubsequenceWalk {
  ScanTally tally;
  /// Of the earlier subsequences of its sequence.
  ScanTally before;
  ScanState from;
  ScanState to;
};

struct SequenceWalk {
  ScanTally tally;
  /// How it ended in the first pass.
  ScanState to;
};

struct alignas(8) BlockStart {
  /// Of the first AC code.
  uint32_t bit;
  int dc;
};

struct McuLayout {
  uint32_t blocks;
  /// Two bits for each block.
  uint32_t components;
};

/// One interleaved scan of all components.
struct CodedScan {
  /// Without markers and stuffed bytes, and followed by kScanOverrunWords.
  const uint32_t* words;
  /// With one more that marks the end.
  const RestartInterval* intervals;
  /// For each component, DC and then AC.
  const CodeBook* books;
  uint32_t bookCount;
  uint32_t intervalCount;
  uint32_t subsequenceCount;
  uint32_t blockCount;
  uint32_t blocksPerInterval;
  McuLayout mcu;

  /// What the kernels make: one for each book, subsequence, sequence and block.
  CodeLookup* lookups;
  SubsequenceWalk* walks;
  SequenceWalk* sequences;
  BlockStart* starts;
};

struct Subsequence {
  uint32_t interval;
  uint32_t firstByte;
  uint32_t endByte;
  bool startsInterval;
  bool endsInterval;
};

/// The last of `count` indices whose `startOf` is at most `value`. That of index 0 is.
template <class StartOf>
WARPIX_HD uint32_t lastStartingBy(uint32_t value, uint32_t count, StartOf startOf) {
  uint32_t low = 0;
  while (count > 1) {
    const uint32_t half = count / 2;
    if (startOf(low + half) <= value) low += half;
    count -= half;
  }
  return low;
}

WARPIX_HD Subsequence subsequenceOf(const CodedScan& scan, uint32_t index) {
  const uint32_t interval = lastStartingBy(index, scan.intervalCount,
                                           [&](uint32_t i) { return scan.intervals[i].firstSubsequence; });
  const RestartInterval own = scan.intervals[interval];
  const RestartInterval next = scan.intervals[interval + 1];
  const uint32_t first = own.firstByte + (index - own.firstSubsequence) * kSubsequenceBytes;
  return {interval, first, minOf(first + kSubsequenceBytes, next.firstByte), index == own.firstSubsequence,
          index + 1 == next.firstSubsequence};
}

/// What walks read: a scan's own lookups and words, or copies in faster memory.
struct WalkInput {
  McuLayout mcu;
  const CodeBook* books;
  const CodeLookup* lookups;
  const uint32_t* words;
  /// The byte of the scan at which `words` starts.
  uint32_t firstByte;
};

/// Follows a scan code by code. It goes on after a flaw, since its state may be a guess.
class ScanWalker {
 public:
  WARPIX_HD ScanWalker(const WalkInput& input, uint32_t firstByte, ScanState state, ScanTally tally)
      : input_(input),
        bits_(input.words, 8 * (firstByte - input.firstByte) + spilledBitsIn(state)),
        block_(blockIn(state)),
        coefficient_(coefficientIn(state)),
        tally_(tally) {}

  /// Counted from the start of the scan.
  WARPIX_HD uint32_t bit() const { return bits_.position() + 8 * input_.firstByte; }
  WARPIX_HD bool isBefore(uint32_t byte) const { return bits_.position() < 8 * (byte - input_.firstByte); }
  WARPIX_HD bool startsBlock() const { return coefficient_ == 0; }
  WARPIX_HD uint32_t component() const { return input_.mcu.components >> 2 * block_ & 3; }
  WARPIX_HD ScanTally tally() const { return tally_; }
  WARPIX_HD uint32_t blocks() const { return uint32_t(tally_) & ((1U << kTallyBlockBits) - 1); }

  WARPIX_HD int dcOf(uint32_t component) const {
    constexpr int kHalf = 1 << (kTallyDcBits - 1);
    constexpr ScanTally kHalves = ScanTally(kHalf) * (1 + (1 << kTallyDcBits) + (1 << 2 * kTallyDcBits));
    return int((tally_ + (kHalves << kTallyBlockBits)) >> dcShift(component) & (2 * kHalf - 1)) - kHalf;
  }

  /// For the subsequence that starts at `byte`, which the walk has just reached.
  WARPIX_HD ScanState stateAt(uint32_t byte) const {
    return scanStateOf(bit() - 8 * byte, block_, coefficient_);
  }

  /// False for a code that is not in its table, or a run that passes the end of its block.
  WARPIX_HD bool step() {
    const uint32_t bits = bits_.peek();
    const uint32_t table = 2 * component() + (startsBlock() ? 0 : 1);
    const ScanCode code = codeAt(input_.lookups[table], input_.books[table], bits);
    bits_.skip(code.bits());
    if (startsBlock()) tally_ += ScanTally(int64_t(code.valueIn(bits))) << dcShift(component());
    coefficient_ += code.advance();
    const bool sound = coefficient_ <= 64 || code.valueBits() == 0;
    if (coefficient_ >= 64) {
      coefficient_ = 0;
      block_ = block_ + 1 == input_.mcu.blocks ? 0 : block_ + 1;
      ++tally_;
    }
    return sound;
  }

 private:
  WARPIX_HD static uint32_t dcShift(uint32_t component) { return kTallyBlockBits + kTallyDcBits * component; }

  WalkInput input_;
  ScanBits bits_;
  uint32_t block_;
  uint32_t coefficient_;
  ScanTally tally_;
};

/// Walks a subsequence that does not end its restart interval, and gives the state in which it leaves.
WARPIX_HD ScanState walkSubsequence(const WalkInput& input, uint32_t firstByte, ScanState from,
                                    ScanTally& tally) {
  ScanWalker walker(input, firstByte, from, 0);
  while (walker.isBefore(firstByte + kSubsequenceBytes)) walker.step();
  tally = walker.tally();
  return walker.stateAt(firstByte + kSubsequenceBytes);
}

/// Of the subsequences from `first` up to `index`.
WARPIX_HD ScanTally tallyBetween(const CodedScan& scan, uint32_t first, uint32_t index) {
  ScanTally tally = scan.walks[index].before - scan.walks[first].before;
  for (uint32_t i = first / kSequenceLength; i < index / kSequenceLength; ++i)
    tally += scan.sequences[i].tally;
  return tally;
}

/// Notes the blocks that start in a subsequence. If this holds for all of them, then the walks join, every
/// code is sound, the blocks end in the last byte of each restart interval, and all `starts` are written.
WARPIX_HD bool indexSubsequence(const CodedScan& scan, const WalkInput& input, uint32_t index,
                                const Subsequence& own) {
  constexpr int kMostDc = (1 << kMostDcBits) - 1;
  const ScanState from = own.startsInterval ? 0 : scan.walks[index - 1].to;
  if (!own.endsInterval && scan.walks[index].from != from) return false;
  const uint32_t firstBlock = own.interval * scan.blocksPerInterval;
  const uint32_t due = minOf(scan.blocksPerInterval, scan.blockCount - firstBlock);
  BlockStart* const starts = scan.starts + firstBlock;
  ScanWalker walker(input, own.firstByte, from,
                    tallyBetween(scan, scan.intervals[own.interval].firstSubsequence, index));
  bool sound = true;
  while (walker.isBefore(own.endByte) && walker.blocks() < due) {
    const bool startsBlock = walker.startsBlock();
    const uint32_t block = walker.blocks();
    const uint32_t component = walker.component();
    if (!walker.step()) sound = false;
    if (!startsBlock) continue;
    const int dc = walker.dcOf(component);
    if (dc < -kMostDc || dc > kMostDc) sound = false;
    starts[block] = {walker.bit(), dc};
  }
  if (!own.endsInterval) return sound && !walker.isBefore(own.endByte);
  return sound && walker.blocks() == due && 8 * own.endByte - walker.bit() < 8;
}

}  // namespace warpix
