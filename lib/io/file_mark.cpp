#include "io/file_mark.hpp"

#include <fmt/core.h>
#include <sys/xattr.h>

#include <cerrno>

namespace warpix {
namespace {

/// With its value, it fits into an inode of ext4 or XFS, and so takes no block.
constexpr const char* kMarkAttribute = "user.warpix";

/// Two fields of 16 digits.
std::string markOf(uint64_t size, Fingerprint madeFrom) {
  return fmt::format("{:016x}{:016x}", madeFrom.bits(), size);
}

}  // namespace

void markFile(int descriptor, uint64_t size, Fingerprint madeFrom) {
  const std::string mark = markOf(size, madeFrom);
  fsetxattr(descriptor, kMarkAttribute, mark.data(), mark.size(), 0);
}

Mark compareMark(const std::string& path, uint64_t size, Fingerprint madeFrom) {
  const std::string expected = markOf(size, madeFrom);
  std::string found(expected.size(), ' ');
  if (getxattr(path.c_str(), kMarkAttribute, found.data(), found.size()) < 0 && errno != ERANGE)
    return Mark::None;
  if (found == expected) return Mark::Same;
  return found.starts_with(expected.substr(0, expected.size() / 2)) ? Mark::None : Mark::Other;
}

}  // namespace warpix
