// An output that many threads fill at once, each at its own offsets.
#pragma once

#include <functional>
#include <mutex>

#include "io/atomic_file.hpp"

namespace warpix {

/// It appears whole or not at all. What goes to stdout or into a pipe waits in $TMPDIR or /tmp until then.
/// Failures are Errors.
class SharedFile {
 public:
  /// An empty path is stdout.
  explicit SharedFile(const std::string& path);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  /// `produce` gets room for the bytes, which is aligned as `offset` is, up to 64. For any thread.
  void write(uint64_t offset, size_t bytes, const std::function<void(uint8_t*)>& produce);
  /// Call it once, after all writes. What lies beyond `size` is dropped.
  void commit(uint64_t size);

 private:
  /// False if that part of the file cannot be mapped.
  bool writeInPlace(uint64_t offset, size_t bytes, const std::function<void(uint8_t*)>& produce);
  bool spools() const { return !file_ || file_->isDirect(); }
  [[noreturn]] void fail() const;

  std::optional<AtomicFile> file_;
  /// For messages.
  std::string name_;
  int descriptor_ = -1;
  /// Null unless the file is in memory.
  uint8_t* mapping_ = nullptr;
  std::mutex growing_;
  uint64_t length_ = 0;
};

}  // namespace warpix
