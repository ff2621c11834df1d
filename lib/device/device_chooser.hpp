// Deciding which device runs each input. Both give the same bytes, so the choice may change in mid-run.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/stream.hpp"

namespace warpix {

struct DeviceRequest {
  enum class Kind { Auto, Cpu, Cuda };
  Kind kind = Kind::Auto;
  int index = 0;
};

class DeviceChooser {
 public:
  /// A stream that goes back to the chooser when the lease ends.
  using Lease = std::unique_ptr<Stream, std::function<void(Stream*)>>;
  using OpenGpu = std::function<std::unique_ptr<GpuQueue>(int index)>;

  DeviceChooser(DeviceRequest request, ThreadPool& threads, Profile* profile, OpenGpu open = openGpuQueue);

  /// `cpuSeconds` is what the GPU would spare one core on this input, or 0 if that is not known, and `inputs`
  /// like it are left. While one thread starts the GPU for Auto, the others go on with the CPU. Throws
  /// DeviceError.
  Lease lease(double cpuSeconds, double inputs = 1);
  Lease leaseCpu();

  /// Whether work that failed on the GPU is to be done again on the CPU.
  bool fallsBack() const { return request_.kind == DeviceRequest::Kind::Auto; }
  /// Auto gives up a GPU on which most inputs fail, since each of them is then decoded twice.
  void countFailure();

  bool gpuStarted() const;
  /// "cuda:N" once a GPU stream has been leased, and "cpu" until then or once the GPU is given up.
  std::string usedDevice() const;

 private:
  enum class GpuState { Untried, Tried, Ready };

  Lease leaseGpu();
  /// With the mutex held.
  bool givenUp() const;

  DeviceRequest request_;
  ThreadPool& threads_;
  Profile* profile_;
  OpenGpu open_;
  mutable std::mutex mutex_;
  GpuState state_ = GpuState::Untried;
  size_t gpuLeases_ = 0;
  size_t failures_ = 0;
  std::vector<std::unique_ptr<Stream>> idle_;
};

}  // namespace warpix
