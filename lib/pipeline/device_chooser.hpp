// Deciding which device runs each batch. Both give the same bytes, so the choice may change in mid-run.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "device/stream_pool.hpp"
#include "pipeline/tuning.hpp"

namespace warpix {

struct DeviceRequest {
  enum class Kind { Auto, Cpu, Cuda };

  Kind kind = Kind::Auto;
  int index = 0;
};

/// Estimates for a batch.
struct Workload {
  /// What a GPU would spare one core, or 0 if that is not known.
  double cpuSeconds = 0;
  /// What it would cost the driver, which serves one thread at a time.
  double driverSeconds = 0;
  /// What a GPU would spare one core on all that is left of the run.
  double cpuSecondsLeft = 0;
};

/// Any thread may use it.
class DeviceChooser {
 public:
  DeviceChooser(DeviceRequest request, StreamPool& streams, int threads)
      : request_(request), streams_(streams), threads_(threads) {}

  /// While one thread starts the GPU for Auto, the others go on with the CPU. Only Cuda throws DeviceError.
  StreamPool::Lease lease(const Workload& workload);

  /// Whether work that failed on the GPU is to be done again on the CPU.
  bool fallsBack() const { return request_.kind == DeviceRequest::Kind::Auto; }
  /// Auto gives up a GPU on which most inputs fail, since each of them is then decoded twice.
  void countFailure(const std::string& cause);
  /// Gives the cause of the first failure to one caller, who tells the user.
  std::optional<std::string> takeRemark();

  /// Whether a GPU stream has been leased, and the GPU is not given up.
  bool gpuStarted() const;
  /// What the card had free when it started.
  uint64_t freeBytes() const { return freeBytes_; }
  /// "cuda:N" if it has started, and otherwise "cpu".
  std::string usedDevice() const;

 private:
  StreamPool::Lease leaseGpu();

  DeviceRequest request_;
  StreamPool& streams_;
  int threads_;
  std::atomic<bool> tried_ = false;
  std::atomic<uint64_t> freeBytes_ = 0;
  std::atomic<size_t> gpuLeases_ = 0;
  std::atomic<size_t> failures_ = 0;
  /// Written once, before `hasRemark_` is set.
  std::string remark_;
  std::atomic<bool> hasRemark_ = false;
};

}  // namespace warpix
