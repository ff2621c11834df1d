#include "pipeline/shared_file.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "core/error.hpp"
#include "pipeline/process.hpp"

namespace warpix {
namespace {

/// Address space alone. Anything beyond it is written with pwrite().
constexpr size_t kMappedFileBytes = size_t(1) << 38;
/// MADV_POPULATE_WRITE of Linux 5.14, which older headers lack.
constexpr int kPopulateWrite = 23;

}  // namespace

SharedFile::SharedFile(const std::string& path) : name_(path) {
  if (!path.empty()) descriptor_ = file_.emplace(path).descriptor();
  if (spools()) {
    const char* variable = std::getenv("TMPDIR");
    const std::string folder = variable != nullptr && *variable != 0 ? variable : "/tmp";
    name_ = fmt::format("a temporary file in {} (TMPDIR)", folder);
    std::string spool = folder + "/.warpix-spool-XXXXXX";
    descriptor_ = mkstemp(spool.data());
    if (descriptor_ < 0) fail();
    unlink(spool.c_str());
  }
  // Writes to one file take turns at its lock. Where no disk is slower than that, threads use a mapping.
  struct statfs system {};
  if (fstatfs(descriptor_, &system) != 0 || system.f_type != TMPFS_MAGIC) return;
  void* memory = mmap(nullptr, kMappedFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (memory != MAP_FAILED) mapping_ = static_cast<uint8_t*>(memory);
}

SharedFile::~SharedFile() {
  if (mapping_ != nullptr) munmap(mapping_, kMappedFileBytes);
  if (spools()) close(descriptor_);
}

bool SharedFile::writeInPlace(uint64_t offset, size_t bytes, const std::function<void(uint8_t*)>& produce) {
  const uint64_t end = offset + bytes;
  if (mapping_ == nullptr || end > kMappedFileBytes) return false;
  {
    const std::lock_guard lock(growing_);
    if (end > length_) {
      if (ftruncate(descriptor_, off_t(end + end / 8)) != 0) fail();
      length_ = end + end / 8;
    }
  }
  // Populating reports a full file system, where a plain store would end the process.
  const uint64_t start = offset - offset % getpagesize();
  if (madvise(mapping_ + start, end - start, kPopulateWrite) != 0) return false;
  produce(mapping_ + offset);
  madvise(mapping_ + start, end - start, MADV_DONTNEED);  // The pages stay in the file.
  return true;
}

void SharedFile::write(uint64_t offset, size_t bytes, const std::function<void(uint8_t*)>& produce) {
  if (writeInPlace(offset, bytes, produce)) return;
  const Buffer buffer(bytes);
  produce(buffer.data());
  // A mapped file must not grow behind writeInPlace(), which would cut it back.
  std::unique_lock lock(growing_, std::defer_lock);
  if (mapping_ != nullptr) {
    lock.lock();
    length_ = std::max(length_, offset + bytes);
  }
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = pwrite(descriptor_, buffer.data() + done, bytes - done, off_t(offset + done));
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) done += written;
  }
}

void SharedFile::commit(uint64_t size) {
  if (ftruncate(descriptor_, off_t(size)) != 0) fail();
  if (!spools()) return file_.value().commit();
  const Buffer buffer(size_t(1) << 20);
  for (uint64_t done = 0; done < size;) {
    const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), off_t(done));
    if (count <= 0) fail();
    const std::string_view bytes = asText({buffer.data(), size_t(count)});
    file_ ? file_->write(bytes) : writeStdout(bytes);
    done += count;
  }
}

void SharedFile::fail() const { throw Error("cannot write {}: {}", name_, systemMessage()); }

}  // namespace warpix
