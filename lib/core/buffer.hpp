// Ownership of memory on the host or on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace warpix {

/// A source of memory. It must outlive the buffers that came from it.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Aligned to at least 64 bytes.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) noexcept = 0;
  virtual bool onHost() const = 0;
};

/// The process's pool of host memory, for any thread. Throws std::bad_alloc.
Allocator& hostAllocator();

/// Uninitialised bytes, followed by kBufferSlack readable ones.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes, Allocator& allocator = hostAllocator());
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer();

  template <class T = uint8_t>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }
  bool onHost() const { return allocator_ == nullptr || allocator_->onHost(); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(allocator_, other.allocator_);
  }

  void* data_ = nullptr;
  size_t size_ = 0;
  Allocator* allocator_ = nullptr;
};

}  // namespace warpix
