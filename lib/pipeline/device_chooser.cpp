#include "pipeline/device_chooser.hpp"

#include "core/error.hpp"

namespace warpix {

StreamPool::Lease DeviceChooser::lease(const Workload& workload) {
  if (request_.kind == DeviceRequest::Kind::Cpu) return streams_.lease(false);
  if (request_.kind == DeviceRequest::Kind::Cuda) return leaseGpu();
  // The cores share one GPU, so the more there are, the larger the work must be to gain from it.
  if (workload.cpuSeconds != 0 && workload.cpuSeconds < workload.driverSeconds * threads_)
    return streams_.lease(false);
  const bool repays = workload.cpuSecondsLeft / threads_ > kGpuStartSeconds;
  try {
    if (gpuStarted() || (repays && !tried_.exchange(true))) return leaseGpu();
  } catch (const NoGpuError&) {
    // A machine without a GPU is no failure to report, unlike a GPU that is there and fails.
  } catch (const DeviceError& error) {
    countFailure(error.what());
  }
  return streams_.lease(false);
}

void DeviceChooser::countFailure(const std::string& cause) {
  if (failures_++ != 0) return;
  remark_ = cause + "; going on with the CPU";
  hasRemark_ = true;
}

std::optional<std::string> DeviceChooser::takeRemark() {
  return hasRemark_ && hasRemark_.exchange(false) ? std::optional(remark_) : std::nullopt;
}

StreamPool::Lease DeviceChooser::leaseGpu() {
  StreamPool::Lease stream = streams_.lease(true);
  if (gpuLeases_ == 0) freeBytes_ = stream->gpu()->freeBytes();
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
