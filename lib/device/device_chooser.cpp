#include "device/device_chooser.hpp"

#include "core/error.hpp"

namespace warpix {

DeviceChooser::DeviceChooser(DeviceRequest request, ThreadPool& threads, Profile* profile, OpenGpu open)
    : request_(request), threads_(threads), profile_(profile), open_(std::move(open)) {}

DeviceChooser::Lease DeviceChooser::lease(double cpuSeconds, double inputs) {
  if (request_.kind == DeviceRequest::Kind::Cpu) return leaseCpu();
  if (request_.kind == DeviceRequest::Kind::Cuda) return leaseGpu();
  // The cores share one GPU, so the more there are, the larger an input must be to gain from it.
  if (cpuSeconds > 0 && cpuSeconds < kGpuSecondsPerInput * threads_.size()) return leaseCpu();
  {
    const std::lock_guard lock(mutex_);
    const bool repays = cpuSeconds * inputs / threads_.size() > kGpuStartSeconds;
    if (state_ == GpuState::Untried && repays) {
      state_ = GpuState::Tried;
    } else if (state_ != GpuState::Ready || givenUp()) {
      return leaseCpu();
    }
  }
  try {
    return leaseGpu();
  } catch (const NoGpuError&) {
    return leaseCpu();  // That is no news, unlike a GPU that is there and fails.
  }
}

DeviceChooser::Lease DeviceChooser::leaseCpu() {
  return {new Stream(threads_, nullptr, profile_), std::default_delete<Stream>()};
}

DeviceChooser::Lease DeviceChooser::leaseGpu() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Stream> stream;
  if (idle_.empty()) {
    lock.unlock();
    const ScopedTimer timer(profile_, "start gpu");
    stream = std::make_unique<Stream>(threads_, open_(request_.index), profile_);
    lock.lock();
    state_ = GpuState::Ready;
  } else {
    stream = std::move(idle_.back());
    idle_.pop_back();
  }
  ++gpuLeases_;
  return {stream.release(), [this](Stream* returned) {
            const std::lock_guard returning(mutex_);
            idle_.emplace_back(returned);
          }};
}

void DeviceChooser::countFailure() {
  const std::lock_guard lock(mutex_);
  ++failures_;
}

bool DeviceChooser::givenUp() const {
  constexpr size_t kToleratedFailures = 8;
  return failures_ > std::max(kToleratedFailures, gpuLeases_ / 2);
}

bool DeviceChooser::gpuStarted() const {
  const std::lock_guard lock(mutex_);
  return state_ == GpuState::Ready && !givenUp();
}

std::string DeviceChooser::usedDevice() const {
  return gpuStarted() ? fmt::format("cuda:{}", request_.index) : "cpu";
}

}  // namespace warpix
