// A PerDevice value for each key that is asked for.
#pragma once

#include <map>
#include <mutex>

#include "device/per_device.hpp"

namespace warpix {

template <class Key, class T>
class PerDeviceCache {
 public:
  template <class Make>
  const T& get(const Key& key, Stream& stream, const Make& make) const {
    std::unique_lock lock(mutex_);
    const PerDevice<T>& value = values_[key];
    lock.unlock();
    return value.get(stream, make);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, PerDevice<T>> values_;
};

}  // namespace warpix
