// What the file system says of a path, with links followed.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/fingerprint.hpp"

namespace warpix {

/// The device and the inode: equal for two paths to one file.
using FileIdentity = std::pair<uint64_t, uint64_t>;

struct FileStatus {
  FileIdentity identity;
  bool isFolder;
  bool isRegular;
  /// Seconds and nanoseconds.
  std::pair<int64_t, int64_t> modified;
  uint64_t size;

  explicit FileStatus(const struct stat& status)
      : identity(status.st_dev, status.st_ino),
        isFolder(S_ISDIR(status.st_mode)),
        isRegular(S_ISREG(status.st_mode)),
        modified(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
        size(status.st_size) {}

  /// It changes when the file is written or replaced. The device is left out, as the nodes of a cluster
  /// number it differently.
  Fingerprint version() const {
    return isRegular ? Fingerprint().add(identity.second, size, modified.first, modified.second)
                     : Fingerprint::unknown();
  }
};

/// Nothing on failure, and errno says why.
inline std::optional<FileStatus> statusOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus(status);
}

}  // namespace warpix
