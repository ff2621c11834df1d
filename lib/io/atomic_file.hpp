// Files that appear whole or not at all.
#pragma once

#include <string>

#include "io/byte_sink.hpp"

namespace warpix {

/// Writes beside its path under a temporary name, which commit() renames and destruction otherwise removes.
/// Missing folders are created. A path that is a device or a pipe is written directly.
class AtomicFile final : public ByteSink {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() override;

  /// Whether the path is a device or a pipe, so that what is written cannot be taken back.
  bool isDirect() const { return temporary_.empty(); }

  void commit();

 private:
  void createTemporary();
  [[noreturn]] void fail() const;
  void writeAt(uint64_t position, ByteSpan bytes) override;
  void readAt(uint64_t position, std::span<uint8_t> to) override;

  std::string path_;
  std::string temporary_;  // Empty when writing directly, and after commit().
  int descriptor_ = -1;
};

void writeFileAtomically(const std::string& path, std::string_view contents);

/// Removes this process's temporary files and blocks any further writing, just before it ends.
void abandonAtomicFiles();

/// Removes the temporary files that killed processes left in a folder. Those of running ones stay.
void removeStaleTemporaries(const std::string& folder);

}  // namespace warpix
