#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <utility>

#include "core/error.hpp"
#include "io/file_mark.hpp"

namespace warpix {
namespace {

// The leading dot keeps them out of the inputs of any other run.
constexpr std::string_view kTemporaryPrefix = ".warpix-";
constexpr std::string_view kTemporarySuffix = ".tmp";

/// The start of the names of temporary files, for all processes since this machine was booted.
const std::string& temporaryPrefixOfMachine() {
  static const std::string prefix = [] {
    std::string boot;
    const Fingerprint machine = std::ifstream("/proc/sys/kernel/random/boot_id") >> boot
                                    ? Fingerprint().add(boot)
                                    : Fingerprint::unknown();
    return fmt::format("{}{:016x}-", kTemporaryPrefix, machine.bits());
  }();
  return prefix;
}

/// If its lock is free too, nothing can be using it.
bool seemsAbandoned(const std::string& name, int descriptor) {
  constexpr time_t kWeek = time_t(7) * 24 * 3600;
  const std::string& own = temporaryPrefixOfMachine();
  if (name.starts_with(own) && kill(std::atoi(&name[own.size()]), 0) != 0 && errno == ESRCH) return true;
  struct stat status {};
  return fstat(descriptor, &status) == 0 && status.st_mtime < time(nullptr) - kWeek;
}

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

/// With its slash, or "./".
std::string folderOfFile(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

bool hasProc() {
  static const bool mounted = access("/proc/self/fd", X_OK) == 0;
  return mounted;
}

/// Names an open file. Before Linux 6.10 only a privileged process may do so without /proc, which is slower.
bool linkDescriptor(int descriptor, const std::string& path) {
  static std::atomic<bool> needsProc = false;
  if (!needsProc && linkat(descriptor, "", AT_FDCWD, path.c_str(), AT_EMPTY_PATH) == 0) return true;
  const std::string name = fmt::format("/proc/self/fd/{}", descriptor);
  if (linkat(AT_FDCWD, name.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
  if (!needsProc) needsProc = true;
  return true;
}

bool writePieces(int descriptor, std::span<const ByteSpan> pieces) {
  std::vector<iovec> all;
  all.reserve(pieces.size());
  for (const ByteSpan piece : pieces) {
    if (!piece.empty()) all.push_back({const_cast<uint8_t*>(piece.data()), piece.size()});
  }
  for (std::span left(all); !left.empty();) {
    const ssize_t written = writev(descriptor, left.data(), int(std::min<size_t>(left.size(), IOV_MAX)));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    size_t done = written;
    for (; !left.empty() && done >= left[0].iov_len; left = left.subspan(1)) done -= left[0].iov_len;
    if (done != 0) left[0] = {static_cast<uint8_t*>(left[0].iov_base) + done, left[0].iov_len - done};
  }
  return true;
}

/// Without first asking whether the path exists. If it does, or anything else fails, nothing is left.
bool tryNewFile(const std::string& path, std::span<const ByteSpan> pieces, size_t size,
                std::optional<Fingerprint> madeFrom) {
  haltIfAbandoned();
  const int descriptor = open(folderOfFile(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  if (madeFrom) markFile(descriptor, size, *madeFrom);
  const bool linked = writePieces(descriptor, pieces) && linkDescriptor(descriptor, path);
  const bool closed = close(descriptor) == 0;
  if (linked && !closed) unlink(path.c_str());
  return linked && closed;
}

}  // namespace

AtomicFile::AtomicFile(std::string path, std::optional<Fingerprint> madeFrom)
    : path_(std::move(path)), madeFrom_(madeFrom) {
  struct stat status {};
  existed_ = stat(path_.c_str(), &status) == 0;
  if (!existed_) {
    if (hasProc()) descriptor_ = openInFolder(folderOfFile(path_), O_TMPFILE);
    if (descriptor_ < 0) createTemporary();
  } else if (S_ISREG(status.st_mode) && !path_.starts_with("/dev/fd/") && path_ != "/dev/stdout") {
    createTemporary();
    // A private file stays private. Some file systems have no modes, and refuse.
    fchmod(descriptor_, (status.st_mode & 0777) | S_IRUSR | S_IWUSR);
  } else {
    direct_ = true;
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail();
  }
}

/// As open(), but the path's folder is created if it is missing.
int AtomicFile::openInFolder(const std::string& name, int flags) const {
  const auto attempt = [&] { return open(name.c_str(), flags | O_RDWR | O_CLOEXEC, 0666); };
  if (const int descriptor = attempt(); descriptor >= 0 || errno != ENOENT) return descriptor;
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), error);
  if (error) throw Error("cannot write {}: {}", path_, error.message());
  return attempt();
}

void AtomicFile::createTemporary() {
  static std::atomic<uint64_t> serial = 0;
  haltIfAbandoned();
  const std::shared_lock creating(temporaries().creating);
  for (;;) {
    const std::string name = fmt::format("{}{}{}-{}{}", folderOfFile(path_), temporaryPrefixOfMachine(),
                                         getpid(), serial++, kTemporarySuffix);
    descriptor_ = openInFolder(name, O_CREAT | O_EXCL);
    if (descriptor_ < 0 && errno == EEXIST) continue;
    if (descriptor_ < 0) fail();
    // The lock tells other runs that the file is alive. One may have removed it just before.
    flock(descriptor_, LOCK_EX);
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || status.st_nlink != 0) {
      temporary_ = name;
      const std::lock_guard lock(temporaries().mutex);
      temporaries().paths.insert(name);
      return;
    }
    close(std::exchange(descriptor_, -1));
  }
}

void AtomicFile::copyToTemporary() {
  constexpr size_t kMostAtOnce = size_t(1) << 30;
  const struct Unnamed {
    int descriptor;
    ~Unnamed() { close(descriptor); }
  } unnamed{std::exchange(descriptor_, -1)};
  createTemporary();
  off_t position = 0;
  for (ssize_t copied = 1; copied != 0;) {
    copied = sendfile(descriptor_, unnamed.descriptor, &position, kMostAtOnce);
    if (copied < 0 && errno != EINTR) fail();
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
    forgetTemporary(temporary_);
  }
  if (descriptor_ >= 0) close(descriptor_);
}

void AtomicFile::mark() const {
  if (madeFrom_) markFile(descriptor_, lseek(descriptor_, 0, SEEK_END), *madeFrom_);
}

void AtomicFile::commit() {
  if (direct_) return;
  mark();
  if (temporary_.empty()) {
    haltIfAbandoned();
    if (linkDescriptor(descriptor_, path_)) {
      if (close(std::exchange(descriptor_, -1)) == 0) return;
      temporary_ = path_;  // A write has failed after all, so the destructor removes the file.
      fail();
    }
    // The name was taken meanwhile, or this file system has no links.
    copyToTemporary();
    mark();
  }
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
  if (direct_ && position != size()) throw Error("cannot write {}: this format needs a regular file", path_);
  while (!bytes.empty()) {
    const ssize_t written = direct_ ? ::write(descriptor_, bytes.data(), bytes.size())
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
  const ByteSpan bytes = asBytes(contents);
  writeFileAtomically(path, std::span(&bytes, 1));
}

bool writeFileAtomically(const std::string& path, std::span<const ByteSpan> pieces,
                         std::optional<Fingerprint> madeFrom) {
  // Looking for a missing name waits for the folder's lock, which can halve the rate of small files. A wrong
  // guess writes the bytes twice, so a run that replaces its outputs stops guessing.
  constexpr size_t kMostGuessedBytes = size_t(256) << 10;
  static std::atomic<bool> lastExisted = false;
  size_t bytes = 0;
  for (const ByteSpan piece : pieces) bytes += piece.size();
  if (bytes <= kMostGuessedBytes && !lastExisted && hasProc() && tryNewFile(path, pieces, bytes, madeFrom))
    return false;
  AtomicFile file(path, madeFrom);
  if (lastExisted != file.existed_) lastExisted = file.existed_;
  if (!writePieces(file.descriptor_, pieces)) file.fail();
  file.commit();
  return file.isDirect();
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
    if (seemsAbandoned(name, descriptor) && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
      unlink(entry->path().c_str());
    close(descriptor);
  }
}

}  // namespace warpix
