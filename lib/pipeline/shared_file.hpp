// An output that many threads fill at once, each at its own offsets.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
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
  void prepareHugePagesAfter(uint64_t end);
  bool spools() const { return !file_ || file_->isDirect(); }
  [[noreturn]] void fail() const;

  std::optional<AtomicFile> file_;
  /// For messages.
  std::string name_;
  int descriptor_ = -1;
  /// Null unless the file is in memory.
  uint8_t* mapping_ = nullptr;
  void* reservation_ = nullptr;
  std::atomic<uint64_t> prepared_ = 0;
  std::mutex growing_;
  uint64_t length_ = 0;
};

/// For one thread that appends faster than a file takes it: other threads do the writing. It cannot go back.
class BackgroundFile final : public OutputFile {
 public:
  explicit BackgroundFile(const std::string& path) : file_(path) {}
  void commit() override;

 private:
  void writeAt(uint64_t position, ByteSpan bytes) override;
  void readAt(uint64_t position, std::span<uint8_t> to) override;
  void waitUntilLeft(size_t writes);

  SharedFile file_;
  /// Last, since their destructors wait for them.
  std::deque<std::future<void>> writes_;
};

}  // namespace warpix
