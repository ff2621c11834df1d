#include "api/bridge.hpp"

namespace warpix::v1 {

Device::Device(std::shared_ptr<State> state) : state_(std::move(state)) {}

Device Device::cpu(int threads) {
  if (threads < 0 || threads > 1024) throw Error(fmt::format("{} threads: give 0 to 1024", threads));
  return withPublicErrors([&] {
    return Device(std::make_shared<State>(threads == 0 ? ThreadPool::usableCores() : threads, std::nullopt));
  });
}

Device Device::cuda(int index) {
  if (index < 0) throw DeviceError(fmt::format("there is no GPU {}", index));
  return withPublicErrors([&] {
    Device device(std::make_shared<State>(ThreadPool::usableCores(), index));
    Bridge::lease(device);
    return device;
  });
}

Device Device::best() {
  try {
    return cuda();
  } catch (const DeviceError&) {
    return cpu();
  }
}

std::string Device::name() const { return state_->gpu ? fmt::format("cuda:{}", *state_->gpu) : "cpu"; }

}  // namespace warpix::v1
