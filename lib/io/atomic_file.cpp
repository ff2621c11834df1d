#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <utility>

#include "core/error.hpp"

namespace warpix {
namespace {

// The leading dot keeps them out of the inputs of any other run.
constexpr std::string_view kTemporaryPrefix = ".warpix-";
constexpr std::string_view kTemporarySuffix = ".tmp";

/// The temporary files that this process has open.
struct Temporaries {
  std::shared_mutex creating;  // Shared while a file is created, so that none appears after abandoning.
  std::atomic<bool> abandoned = false;
  std::mutex mutex;
  std::set<std::string> paths;
};

Temporaries& temporaries() {
  static auto* const instance = new Temporaries;  // A signal may come while statics are being destroyed.
  return *instance;
}

void forgetTemporary(const std::string& path) {
  const std::lock_guard lock(temporaries().mutex);
  temporaries().paths.erase(path);
}

/// Once the files are abandoned, their writers wait for the end of the process rather than report errors.
void haltIfAbandoned() {
  while (temporaries().abandoned) pause();
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (!exists || (S_ISREG(status.st_mode) && !path_.starts_with("/dev/fd/") && path_ != "/dev/stdout")) {
    createTemporary();
    // A private file stays private. Some file systems have no modes, and refuse.
    if (exists) fchmod(descriptor_, (status.st_mode & 0777) | S_IRUSR | S_IWUSR);
    return;
  }
  descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor_ < 0) fail();
}

void AtomicFile::createTemporary() {
  static std::atomic<uint64_t> serial = 0;
  const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
  haltIfAbandoned();
  const std::shared_lock creating(temporaries().creating);
  for (bool madeFolder = false;;) {
    const std::string name =
        folder / fmt::format("{}{}-{}{}", kTemporaryPrefix, getpid(), serial++, kTemporarySuffix);
    descriptor_ = open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      if (errno == EEXIST) continue;
      if (errno != ENOENT || std::exchange(madeFolder, true)) fail();
      std::error_code error;
      std::filesystem::create_directories(folder, error);
      if (error) throw Error("cannot write {}: {}", path_, error.message());
      continue;
    }
    // The lock tells other runs that the file is alive. One may have removed it just before.
    flock(descriptor_, LOCK_EX);
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || status.st_nlink != 0) {
      temporary_ = name;
      const std::lock_guard lock(temporaries().mutex);
      temporaries().paths.insert(name);
      return;
    }
    close(descriptor_);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
    forgetTemporary(temporary_);
  }
  close(descriptor_);
}

void AtomicFile::commit() {
  if (temporary_.empty()) return;
  // Network file systems report a failed write on closing. Closing a duplicate keeps the lock.
  const int duplicate = dup(descriptor_);
  if (duplicate < 0 || close(duplicate) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  forgetTemporary(std::exchange(temporary_, {}));
}

void AtomicFile::fail() const {
  const std::string cause = systemMessage();
  haltIfAbandoned();
  throw Error("cannot write {}: {}", path_, cause);
}

void AtomicFile::writeAt(uint64_t position, ByteSpan bytes) {
  if (temporary_.empty() && position != size())
    throw Error("cannot write {}: this format needs a regular file", path_);
  while (!bytes.empty()) {
    const ssize_t written = temporary_.empty()
                                ? ::write(descriptor_, bytes.data(), bytes.size())
                                : pwrite(descriptor_, bytes.data(), bytes.size(), off_t(position));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail();
    bytes = bytes.subspan(written);
    position += written;
  }
}

void AtomicFile::readAt(uint64_t position, std::span<uint8_t> to) {
  if (pread(descriptor_, to.data(), to.size(), off_t(position)) != ssize_t(to.size())) fail();
}

void writeFileAtomically(const std::string& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

void abandonAtomicFiles() {
  temporaries().abandoned = true;
  // Neither lock is given back.
  temporaries().creating.lock();
  temporaries().mutex.lock();
  for (const std::string& path : temporaries().paths) unlink(path.c_str());
}

void removeStaleTemporaries(const std::string& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kTemporaryPrefix) || !name.ends_with(kTemporarySuffix)) continue;
    const int descriptor = open(entry->path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(entry->path().c_str());
    close(descriptor);
  }
}

}  // namespace warpix
