// What the file system says of a path, with links followed.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace warpix {

/// The device and the inode: equal for two paths to one file.
using FileIdentity = std::pair<uint64_t, uint64_t>;

struct FileStatus {
  FileIdentity identity;
  bool isFolder;
  bool isRegular;
  /// Seconds and nanoseconds.
  std::pair<int64_t, int64_t> modified;
};

/// Nothing on failure, and errno says why.
inline std::optional<FileStatus> statusOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus{{status.st_dev, status.st_ino},
                    S_ISDIR(status.st_mode),
                    S_ISREG(status.st_mode),
                    {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

}  // namespace warpix
