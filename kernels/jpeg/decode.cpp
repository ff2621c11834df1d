// libjpeg-turbo does this work on the CPU, so this form serves to check the algorithm and needs no SIMD. It
// takes the GPU's rounds, and so leaves the same files to libjpeg.
#include "kernels/jpeg/decode.hpp"

#include <algorithm>
#include <array>

#include "core/thread_pool.hpp"

namespace warpix {
namespace {

template <class Work>
void forSoundJobs(const JpegDecodeBatch& batch, ThreadPool& threads, Work work) {
  threads.forEach(batch.count, [&](size_t i) {
    if (batch.flawed[i] == 0) work(batch.jobs[i], batch.flawed[i]);
  });
}

WalkInput walkInputOf(const CodedScan& scan) { return {scan.mcu, scan.books, scan.lookups, scan.words, 0}; }

void synchroniseSequence(const JpegDecodeJob& job, uint32_t sequence, bool firstPass) {
  const CodedScan& scan = job.scan;
  const uint32_t first = sequence * kSequenceLength;
  const uint32_t count = minOf(kSequenceLength, scan.subsequenceCount - first);
  SubsequenceWalk* walks = scan.walks + first;
  if (firstPass) std::fill_n(walks, count, SubsequenceWalk{.from = kNotWalked});
  const ScanState entry = firstPass || sequence == 0 ? 0 : scan.sequences[sequence - 1].to;
  const auto stateBefore = [&](uint32_t i) { return i == 0 ? entry : walks[i - 1].to; };
  // Of the flat subsequences just before each.
  std::array<uint64_t, kSequenceLength> phases{};
  std::array<uint32_t, kSequenceLength> run{};
  for (uint32_t i = 1; i < count; ++i) {
    const Subsequence own = subsequenceOf(scan, first + i);
    if (!own.startsInterval)
      phases[i] = flatPhasesOf(job.flat, walkInputOf(scan), own.firstByte - kSubsequenceBytes);
    run[i] = phases[i] == 0 ? 0 : run[i - 1] + 1;
  }
  bool walked = true;
  for (int round = 0; walked && round < kMostSynchronisingRounds; ++round) {
    walked = false;
    // Backwards, so that each sees the state of the round before.
    for (uint32_t i = count; i-- > 0;) {
      const Subsequence own = subsequenceOf(scan, first + i);
      ScanState from = stateBefore(i - run[i]);
      if (run[i] != 0) from = stateAfterFlatRun(job.flat, from, run[i], phases[i]);
      if (own.endsInterval || from == walks[i].from) continue;
      walks[i].from = from;
      walks[i].to = walkSubsequence(walkInputOf(scan), own.firstByte, from, walks[i].tally);
      walked = true;
    }
  }
  ScanTally sum = 0;
  for (uint32_t i = 0; i < count; sum += walks[i++].tally) walks[i].before = sum;
  scan.sequences[sequence].tally = sum;
  if (firstPass) scan.sequences[sequence].to = walks[count - 1].to;
}

}  // namespace

void launch(const JpegLookupKernel& kernel, ThreadPool& threads) {
  forSoundJobs(kernel.batch, threads,
               [](const JpegDecodeJob& job, uint32_t& /*flawed*/) { makeCodeLookups(job); });
}

void launch(const JpegSynchroniseKernel& kernel, ThreadPool& threads) {
  forSoundJobs(kernel.batch, threads, [&](const JpegDecodeJob& job, uint32_t& /*flawed*/) {
    for (uint32_t i = 0; i < sequencesOf(job.scan); ++i) synchroniseSequence(job, i, kernel.firstPass);
  });
}

void launch(const JpegIndexKernel& kernel, ThreadPool& threads) {
  forSoundJobs(kernel.batch, threads, [](const JpegDecodeJob& job, uint32_t& flawed) {
    const CodedScan& scan = job.scan;
    // It goes on after a flaw, as a GPU's threads do.
    for (uint32_t i = 0; i < scan.subsequenceCount; ++i) {
      if (!indexSubsequence(scan, walkInputOf(scan), i, subsequenceOf(scan, i))) flawed = 1;
    }
  });
}

void launch(const JpegIdctKernel& kernel, ThreadPool& threads) {
  forSoundJobs(kernel.batch, threads, [](const JpegDecodeJob& job, uint32_t& flawed) {
    for (int c = 0; c < job.picture.target.shape.channels; ++c) {
      const BlockInput input{job.books[2 * c + 1], job.scan.lookups[2 * c + 1], job.dequantisers[c]};
      for (uint32_t i = 0; i < job.planes[c].blockCount; ++i) {
        int16_t coefficients[64] = {};
        if (!decodeScanBlock<1>(job.scan, job.planes[c], input, i, coefficients)) flawed = 1;
      }
    }
  });
}

void launch(const JpegColourKernel& kernel, ThreadPool& threads) {
  forSoundJobs(kernel.batch, threads, [](const JpegDecodeJob& job, uint32_t& /*flawed*/) {
    for (int y = 0; y < job.picture.height; ++y) {
      for (int x = 0; x < job.picture.width; x += kPlaneRun) convertPlaneRun(job.picture, x, y);
    }
  });
}

}  // namespace warpix
