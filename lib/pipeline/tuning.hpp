// The executor's constants, each with its source. They change the speed of a run, and never its results.
#pragma once

#include <cstddef>

namespace warpix {

/// Starting and ending CUDA, measured as whole processes on an H100.
constexpr double kGpuStartSeconds = 0.4;

/// The driver's time on an H100 for an image that has launches, transfers and waits of its own, and for one
/// in a batch. The driver serves one thread at a time, so these bound the rate of all workers together.
constexpr double kGpuSecondsPerWait = 1e-4;
constexpr double kGpuSecondsPerBatchedImage = 1e-5;

/// A choice: the share of the card's free memory that images may take. The rest is for the pool's slack.
constexpr double kUsableGpuShare = 0.6;

/// A choice: `auto` gives the GPU up after this many failures, once they are also half of its attempts.
constexpr size_t kToleratedGpuFailures = 8;

/// Workers that take over the cores of those that wait for the GPU. On 16 cores, more gained nothing.
constexpr size_t kSpareWorkersPerCore = 1;
constexpr size_t kMaxSpareWorkers = 32;
/// An estimate of the inputs that repay opening a spare worker's stream.
constexpr size_t kInputsPerSpareWorker = 16;
/// A choice: each stream keeps a slab, so a card with little room gets fewer of them.
constexpr size_t kGpuBytesPerSpareWorker = size_t(256) << 20;

/// A choice: the most inputs that a worker on the GPU takes at once. Fewer are taken if they would need more
/// than the worker's share of --memory.
constexpr size_t kMaxBatchInputs = 128;

/// A choice: the bound on outcomes that wait for an earlier one, so that one slow input cannot fill the
/// memory. Each counts as its text, its fields and this overhead, so at most 32,768 wait.
constexpr size_t kMaxWaitingBytes = size_t(32) << 20;
constexpr size_t kOutcomeOverheadBytes = size_t(1) << 10;

/// A choice: the files whose sizes stand for all, when the remaining work is estimated.
constexpr size_t kSampledFiles = 32;

}  // namespace warpix
