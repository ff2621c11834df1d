// Where encoded bytes go.
#pragma once

#include <algorithm>
#include <cstring>

#include "io/byte_source.hpp"

namespace warpix {

/// Failures are Errors. Seeking and reading back are for formats that patch what they wrote, as TIFF does.
class ByteSink {
 public:
  virtual ~ByteSink() = default;

  void write(ByteSpan bytes) {
    writeAt(position_, bytes);
    position_ += bytes.size();
    size_ = std::max(size_, position_);
  }
  void write(std::string_view text) { write(asBytes(text)); }

  /// Takes up to `count` bytes that were written before.
  size_t readUpTo(uint8_t* to, size_t count) {
    count = std::min<uint64_t>(count, size_ - std::min(size_, position_));
    if (count != 0) readAt(position_, {to, count});
    position_ += count;
    return count;
  }

  uint64_t position() const { return position_; }
  uint64_t size() const { return size_; }
  void seek(uint64_t position) { position_ = position; }

 private:
  virtual void writeAt(uint64_t position, ByteSpan bytes) = 0;
  virtual void readAt(uint64_t position, std::span<uint8_t> to) = 0;

  uint64_t position_ = 0;
  uint64_t size_ = 0;
};

/// Nobody sees it until commit(), which is called once, after the last write.
class OutputFile : public ByteSink {
 public:
  virtual void commit() = 0;
};

class MemorySink final : public ByteSink {
 public:
  const std::string& contents() const { return contents_; }
  std::string take() { return std::move(contents_); }

 private:
  void writeAt(uint64_t position, ByteSpan bytes) override {
    if (position > contents_.size()) contents_.resize(position);
    contents_.replace(position, bytes.size(), asText(bytes));
  }
  void readAt(uint64_t position, std::span<uint8_t> to) override {
    std::memcpy(to.data(), contents_.data() + position, to.size());
  }

  std::string contents_;
};

}  // namespace warpix
