#include "pipeline/device_chooser.hpp"

#include "core/error.hpp"
#include "pipeline/tuning.hpp"

namespace warpix {

StreamPool::Lease DeviceChooser::lease(double cpuSeconds, double repeats) {
  if (request_.kind == DeviceRequest::Kind::Cpu) return streams_.lease(false);
  if (request_.kind == DeviceRequest::Kind::Cuda) return leaseGpu();
  // The cores share one GPU, so the more there are, the larger the work must be to gain from it.
  if (cpuSeconds > 0 && cpuSeconds < kGpuSecondsPerInput * threads_) return streams_.lease(false);
  const bool repays = cpuSeconds * repeats / threads_ > kGpuStartSeconds;
  try {
    if (gpuStarted() || (repays && !tried_.exchange(true))) return leaseGpu();
  } catch (const NoGpuError&) {
    // A machine without a GPU is no failure to report, unlike a GPU that is there and fails.
  }
  return streams_.lease(false);
}

StreamPool::Lease DeviceChooser::leaseGpu() {
  StreamPool::Lease stream = streams_.lease(true);
  ++gpuLeases_;
  return stream;
}

bool DeviceChooser::gpuStarted() const {
  return gpuLeases_ != 0 && failures_ <= std::max(kToleratedGpuFailures, gpuLeases_ / 2);
}

std::string DeviceChooser::usedDevice() const {
  return gpuStarted() ? fmt::format("cuda:{}", request_.index) : "cpu";
}

}  // namespace warpix
