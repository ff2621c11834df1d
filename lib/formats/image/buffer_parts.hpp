// Laying out the arrays of a batch in one buffer.
#pragma once

#include <utility>

#include "kernels/common/portable.hpp"

namespace warpix {

/// Hands out consecutive parts of a buffer. Without one, it only adds up their sizes.
class BufferParts {
 public:
  static constexpr size_t kAlignment = 32;

  explicit BufferParts(uint8_t* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* take(size_t count) {
    const size_t offset = std::exchange(size_, size_ + roundUpTo(count * sizeof(T), kAlignment));
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + offset);
  }
  size_t size() const { return size_; }

 private:
  uint8_t* memory_;
  size_t size_ = 0;
};

}  // namespace warpix
