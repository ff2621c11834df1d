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

  /// `cpuSeconds` is what the GPU would spare one core in the rest of the run. While one
  /// thread starts the GPU for Auto, the others go on with the CPU. Throws DeviceError.
  Lease lease(double cpuSeconds);
  Lease leaseCpu();

  /// Whether work that failed on the GPU is to be done again on the CPU.
  bool fallsBack() const { return request_.kind == DeviceRequest::Kind::Auto; }

  bool gpuStarted() const;
  /// "cuda:N" once a GPU stream has been leased, and "cpu" until then.
  std::string usedDevice() const;

 private:
  enum class GpuState { Untried, Tried, Ready };

  Lease leaseGpu();

  DeviceRequest request_;
  ThreadPool& threads_;
  Profile* profile_;
  OpenGpu open_;
  mutable std::mutex mutex_;
  GpuState state_ = GpuState::Untried;
  std::vector<std::unique_ptr<Stream>> idle_;
};

}  // namespace warpix
