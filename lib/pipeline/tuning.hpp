// The executor's constants, each with its source. They change the speed of a run, and never its results.
#pragma once

#include <cstddef>

namespace warpix {

/// Starting and ending CUDA, measured as whole processes on an H100.
constexpr double kGpuStartSeconds = 0.4;

/// The driver's time for the launches, transfers and waits of one small image on an H100. The driver
/// serialises them, so this bounds the rate of all workers together.
constexpr double kGpuSecondsPerInput = 1e-4;

/// A choice: `auto` gives the GPU up after this many failures, once they are also half of its attempts.
constexpr size_t kToleratedGpuFailures = 8;

/// Workers that take over the cores of those that wait for the GPU. On 16 cores, more gained nothing.
constexpr size_t kSpareWorkersPerCore = 2;
constexpr size_t kMaxSpareWorkers = 32;
/// An estimate of the inputs that repay opening a spare worker's stream.
constexpr size_t kInputsPerSpareWorker = 16;

/// A choice: the most inputs that a worker on the GPU takes at once. Fewer are taken if they would need more
/// than the worker's share of --memory.
constexpr size_t kMaxBatchInputs = 4;

/// A choice: the bound on outcomes that wait for an earlier one, so that one slow input cannot fill the
/// memory. Each counts as its text and this overhead, so at most 2,048 wait.
constexpr size_t kMaxWaitingBytes = size_t(32) << 20;
constexpr size_t kOutcomeOverheadBytes = size_t(16) << 10;

/// A choice: the files whose sizes stand for all, when the remaining work is estimated.
constexpr size_t kSampledFiles = 32;

}  // namespace warpix
