// What an encoder hands to the code that writes the file.
#pragma once

#include <span>

#include "device/stream.hpp"

namespace warpix {

/// Bytes on the host.
class Compressed {
 public:
  /// Takes the first `size` bytes of a buffer of the stream's device, and downloads no others.
  Compressed(Stream& stream, Buffer buffer, size_t size) : size_(size) {
    if (buffer.onHost()) {
      buffer_ = std::move(buffer);
    } else {
      buffer_ = Buffer(size);
      stream.download(buffer_.data(), buffer.data(), size);
    }
  }

  std::span<uint8_t> bytes() const { return {buffer_.data(), size_}; }

 private:
  Buffer buffer_;
  size_t size_;
};

}  // namespace warpix
