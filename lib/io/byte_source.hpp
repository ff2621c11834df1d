// Bytes from a file, a pipe or memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.hpp"
#include "core/fingerprint.hpp"

namespace warpix {

using Bytes = std::vector<uint8_t>;
using ByteSpan = std::span<const uint8_t>;

inline std::string_view asText(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline ByteSpan asBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// Throws the Error for a file that ends before its content does.
[[noreturn]] void throwCutShort();

/// Reads on demand, so a file may be larger than memory. Failures are Errors.
class ByteSource {
 public:
  static ByteSource open(const std::string& path);
  static ByteSource standardInput();
  /// The bytes must outlive the source.
  explicit ByteSource(ByteSpan bytes) : window_(bytes), size_(bytes.size()) {}

  // For a regular file from which nothing is ever taken. Any thread may call them.
  /// It is read independently of the other parts. This source must outlive it.
  ByteSource part(uint64_t offset, uint64_t size) const;
  /// Gives how many bytes there were.
  size_t readAt(uint64_t offset, std::span<uint8_t> to) const;

  /// Reads the same bytes from their start, independently. This source has a size, and rests meanwhile.
  ByteSource twin() const;

  ByteSource(ByteSource&& other) noexcept;
  ByteSource& operator=(ByteSource&&) = delete;
  ~ByteSource();

  /// The next `count` bytes, or all that are left, without taking them. Valid until the next call.
  ByteSpan peek(size_t count);
  /// Takes up to `count` bytes, and fewer only at the end.
  size_t readUpTo(void* to, size_t count);
  /// Takes exactly `count` bytes, or says that the file is cut short.
  void read(void* to, size_t count);
  /// Takes one byte; -1 at the end.
  int get();
  /// Takes all that is left. Valid until the next call.
  ByteSpan rest();
  /// Passes over exactly `count` bytes, or says that the file is cut short.
  void skip(uint64_t count);
  /// Says that the file is cut short if it is known to hold fewer than `count` more bytes.
  void expect(uint64_t count) const;
  /// Runs `reading` and returns the bytes that it took. Memory grows only as they arrive.
  Bytes record(const std::function<void()>& reading);

  uint64_t position() const { return position_; }
  /// Nothing for a pipe, which also cannot seek.
  std::optional<uint64_t> size() const { return size_; }
  void seek(uint64_t position);
  /// For a file, as FileStatus::version() when it was opened.
  Fingerprint version() const { return version_; }

 private:
  explicit ByteSource(int descriptor);
  size_t readDescriptor(void* to, size_t count);
  void closeDescriptor();
  void moveWindowToBuffer(size_t capacity);
  void consume(size_t count);

  int descriptor_ = -1;  // None once all bytes are in memory.
  Buffer buffer_;
  ByteSpan window_;  // The bytes at position_ that are in memory already.
  Bytes* recording_ = nullptr;
  uint64_t position_ = 0;
  std::optional<uint64_t> size_;
  Fingerprint version_;
  /// Set if the descriptor is another source's. The offsets are in its file.
  struct Part {
    uint64_t begin;
    uint64_t next;
    uint64_t end;
  };
  std::optional<Part> part_;
};

}  // namespace warpix
