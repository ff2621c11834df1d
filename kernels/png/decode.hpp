// The stages that decode a batch of PNGs, in the order in which they run. A stage is what the lanes of a
// block share. It cuts a file into tasksOf() tasks, and run() does one and is false on finding a flaw.
#pragma once

#include "kernels/png/rows.hpp"

namespace warpix {

/// One file. Its pointers are into the memory of the device.
struct PngDecodeJob {
  DeflateStream stream;
  PngPicture picture;
};

/// Starts as zeros.
struct PngVerdict {
  InflatedSums sums;
  uint32_t flawed;
};

struct PngHeaderStage : HeaderSearch {
  static constexpr const char* kName = "png headers";
  static uint32_t tasksOf(const PngDecodeJob& job) { return job.stream.regions(); }
  WARPIX_HD bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& /*sums*/) {
    return HeaderSearch::run(job.stream, task), true;
  }
};

template <bool kWrites>
struct PngSpanStage : SpanWalk<kWrites> {
  static constexpr const char* kName = kWrites ? "png symbols" : "png spans";
  static uint32_t tasksOf(const PngDecodeJob& job) { return job.stream.regions(); }
  WARPIX_HD bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& /*sums*/) {
    return SpanWalk<kWrites>::run(job.stream, task);
  }
};

/// Runs between the two forms of PngSpanStage.
struct PngChainStage : BlockLanes<32> {
  static constexpr const char* kName = "png chain";
  static uint32_t tasksOf(const PngDecodeJob& /*job*/) { return 1; }
  WARPIX_HD static bool run(const PngDecodeJob& job, uint32_t /*task*/, InflatedSums& /*sums*/) {
    return onOneLane([&] { return linkSpans(job.stream); });
  }
};

struct PngCopyStage : SectionCopies {
  static constexpr const char* kName = "png copies";
  static uint32_t tasksOf(const PngDecodeJob& job) {
    return divideRoundingUp(job.stream.bytes, kInflateSectionBytes);
  }
  WARPIX_HD bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& /*sums*/) {
    return SectionCopies::run(job.stream, task), true;
  }
};

struct PngHistoryStage : SectionHistories {
  static constexpr const char* kName = "png histories";
  static uint32_t tasksOf(const PngDecodeJob& job) {
    return job.stream.bytes > 2 * kInflateSectionBytes ? 1 : 0;
  }
  WARPIX_HD static bool run(const PngDecodeJob& job, uint32_t /*task*/, InflatedSums& /*sums*/) {
    return SectionHistories::run(job.stream), true;
  }
};

struct PngRowStage : BlockLanes<256> {
  static constexpr const char* kName = "png rows";
  static constexpr uint32_t kTaskWords = 16 * kLanes;
  WARPIX_HD static uint32_t wordsOf(const PngDecodeJob& job) {
    return job.picture.rowWords() * job.picture.rows();
  }
  static uint32_t tasksOf(const PngDecodeJob& job) { return divideRoundingUp(wordsOf(job), kTaskWords); }
  WARPIX_HD static bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& sums) {
    return !onAnyLane([&](uint32_t lane) {
      InflatedSums own{};
      bool flawed = false;
      for (uint32_t i = task * kTaskWords + lane; i < minOf((task + 1) * kTaskWords, wordsOf(job));
           i += kLanes)
        flawed |= !placeFilteredWord(job.stream, job.picture, i, own);
      addOverLanes(sums.plain, own.plain);
      addOverLanes(sums.weighted, own.weighted);
      return flawed;
    });
  }
};

struct PngFilterStage : PngWavefront {
  static constexpr const char* kName = "png unfilter";
  static uint32_t tasksOf(const PngDecodeJob& job) { return divideRoundingUp(job.picture.rows(), kBandRows); }
  WARPIX_HD static bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& /*sums*/) {
    return PngWavefront::run(job.picture, task), true;
  }
};

struct PngColourStage : BlockLanes<256> {
  static constexpr const char* kName = "png colour";
  static constexpr uint32_t kTaskPixels = 16 * kLanes;
  WARPIX_HD static uint32_t pixelsOf(const PngDecodeJob& job) {
    return uint32_t(job.picture.stored.shape.pixels());
  }
  static uint32_t tasksOf(const PngDecodeJob& job) {
    return job.picture.target.data == job.picture.stored.data ? 0
                                                              : divideRoundingUp(pixelsOf(job), kTaskPixels);
  }
  WARPIX_HD static bool run(const PngDecodeJob& job, uint32_t task, InflatedSums& /*sums*/) {
    return !onAnyLane([&](uint32_t lane) {
      bool flawed = false;
      for (uint32_t i = task * kTaskPixels + lane; i < minOf((task + 1) * kTaskPixels, pixelsOf(job));
           i += kLanes)
        flawed |= !placePngPixel(job.picture, i);
      return flawed;
    });
  }
};

/// Files that are flawed already are passed over.
template <class Stage>
struct PngDecodeKernel {
  static constexpr const char* kName = Stage::kName;

  const PngDecodeJob* jobs;
  PngVerdict* verdicts;
  /// The first task of each job, counted over the batch.
  const uint32_t* firstTasks;
  uint32_t jobCount;
  uint32_t taskCount;
};

template <class Stage>
void launch(const PngDecodeKernel<Stage>& kernel, ThreadPool& threads);
template <class Stage>
void launch(const PngDecodeKernel<Stage>& kernel, CudaStream stream);

// clang-format off
/// Calls the macro with each stage in order.
#define WARPIX_PNG_DECODE_STAGES(X)                                                                       \
  X(PngHeaderStage) X(PngSpanStage<false>) X(PngChainStage) X(PngSpanStage<true>) X(PngCopyStage)         \
  X(PngHistoryStage) X(PngRowStage) X(PngFilterStage) X(PngColourStage)
// clang-format on

}  // namespace warpix
