// Deciding which device runs each batch. Both give the same bytes, so the choice may change in mid-run.
#pragma once

#include <atomic>
#include <string>

#include "device/stream_pool.hpp"

namespace warpix {

struct DeviceRequest {
  enum class Kind { Auto, Cpu, Cuda };

  Kind kind = Kind::Auto;
  int index = 0;
};

/// Any thread may use it.
class DeviceChooser {
 public:
  DeviceChooser(DeviceRequest request, StreamPool& streams, int threads)
      : request_(request), streams_(streams), threads_(threads) {}

  /// `cpuSeconds` is what the GPU would spare one core on this work, or 0 if that is not known, and `repeats`
  /// of it are left. While one thread starts the GPU for Auto, the others go on with the CPU. Throws
  /// DeviceError.
  StreamPool::Lease lease(double cpuSeconds, double repeats = 1);

  /// Whether work that failed on the GPU is to be done again on the CPU.
  bool fallsBack() const { return request_.kind == DeviceRequest::Kind::Auto; }
  /// Auto gives up a GPU on which most inputs fail, since each of them is then decoded twice.
  void countFailure() { ++failures_; }

  /// Whether a GPU stream has been leased, and the GPU is not given up.
  bool gpuStarted() const;
  /// "cuda:N" if so, and otherwise "cpu".
  std::string usedDevice() const;

 private:
  StreamPool::Lease leaseGpu();

  DeviceRequest request_;
  StreamPool& streams_;
  int threads_;
  std::atomic<bool> tried_ = false;
  std::atomic<size_t> gpuLeases_ = 0;
  std::atomic<size_t> failures_ = 0;
};

}  // namespace warpix
