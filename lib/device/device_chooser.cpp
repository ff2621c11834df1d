#include "device/device_chooser.hpp"

#include "core/error.hpp"

namespace warpix {

DeviceChooser::DeviceChooser(DeviceRequest request, ThreadPool& threads, Profile* profile, OpenGpu open)
    : request_(request), threads_(threads), profile_(profile), open_(std::move(open)) {}

DeviceChooser::Lease DeviceChooser::lease(double cpuSeconds) {
  if (request_.kind == DeviceRequest::Kind::Cpu) return leaseCpu();
  if (request_.kind == DeviceRequest::Kind::Cuda) return leaseGpu();
  {
    const std::lock_guard lock(mutex_);
    const bool repays = cpuSeconds / threads_.size() > kGpuStartSeconds;
    if (state_ == GpuState::Untried && repays) {
      state_ = GpuState::Tried;
    } else if (state_ != GpuState::Ready) {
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
  return {stream.release(), [this](Stream* returned) {
            const std::lock_guard returning(mutex_);
            idle_.emplace_back(returned);
          }};
}

bool DeviceChooser::gpuStarted() const {
  const std::lock_guard lock(mutex_);
  return state_ == GpuState::Ready;
}

std::string DeviceChooser::usedDevice() const {
  return gpuStarted() ? fmt::format("cuda:{}", request_.index) : "cpu";
}

}  // namespace warpix
