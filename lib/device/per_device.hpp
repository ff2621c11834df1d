// Data that many inputs share, such as a reference image, made once on each device that needs it.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "device/stream.hpp"

namespace warpix {

/// A run uses the CPU and at most one GPU. Destroy this before the streams that it has seen.
template <class T>
class PerDevice {
 public:
  /// The value on the stream's device, from `make()` the first time. Any thread may call this.
  template <class Make>
  const T& get(Stream& stream, Make&& make) const {
    Slot& slot = slots_[stream.onGpu() ? 1 : 0];
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) {
      T value = make();
      stream.wait();  // Other streams may use it from here on.
      slot.value.emplace(std::move(value));
    }
    return *slot.value;
  }

  /// For images: one on the host itself, or its copy on a GPU.
  const T& imageOn(Stream& stream, const T& onHost) const {
    return stream.onGpu() ? get(stream, [&] { return stream.copyToDevice(onHost); }) : onHost;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<T> value;
  };
  mutable std::array<Slot, 2> slots_;
};

}  // namespace warpix
