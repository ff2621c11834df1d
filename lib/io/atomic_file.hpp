// Files that appear whole or not at all.
#pragma once

#include <string>

#include "io/byte_sink.hpp"

namespace warpix {

/// Writes to a file without a name, which commit() links to its path. To replace a file, or where the system
/// cannot do that, it writes under a temporary name, which commit() renames and destruction otherwise
/// removes. Missing folders are created. A path that is a device or a pipe is written directly.
class AtomicFile final : public OutputFile {
 public:
  /// `madeFrom` is its mark, as in markFile().
  explicit AtomicFile(std::string path, std::optional<Fingerprint> madeFrom = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() override;

  /// Whether bytes reach the path as they are written, as for a FIFO, a device or /dev/stdout.
  bool isDirect() const { return direct_; }
  /// For writing at offsets from many threads, unless it is direct.
  int descriptor() const { return descriptor_; }
  void commit() override;

 private:
  friend bool writeFileAtomically(const std::string& path, std::span<const ByteSpan> pieces,
                                  std::optional<Fingerprint> madeFrom);

  int openInFolder(const std::string& name, int flags) const;
  void createTemporary();
  void copyToTemporary();
  void mark() const;
  [[noreturn]] void fail() const;
  void writeAt(uint64_t position, ByteSpan bytes) override;
  void readAt(uint64_t position, std::span<uint8_t> to) override;

  std::string path_;
  std::string temporary_;  // Empty unless the file has a temporary name.
  std::optional<Fingerprint> madeFrom_;
  int descriptor_ = -1;
  bool direct_ = false;
  bool existed_ = false;
};

void writeFileAtomically(const std::string& path, std::string_view contents);
/// The file is the pieces one after another. Gives AtomicFile::isDirect().
bool writeFileAtomically(const std::string& path, std::span<const ByteSpan> pieces,
                         std::optional<Fingerprint> madeFrom = {});

/// Removes this process's temporary files and blocks any further writing, just before it ends.
void abandonAtomicFiles();

/// Removes the temporary files that killed processes left in a folder. Some cluster file systems keep locks
/// to a node, so the files of other machines stay until nothing has been written to them for a week.
void removeStaleTemporaries(const std::string& folder);

}  // namespace warpix
