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
/// MADV_POPULATE_WRITE of Linux 5.14 and MADV_COLLAPSE of 6.1, which older headers lack.
constexpr int kPopulateWrite = 23;
constexpr int kCollapse = 25;
constexpr size_t kHugePageBytes = size_t(2) << 20;
/// What a thread turns into huge pages at once. On 16 cores, 2 MiB was slower and 32 no faster.
constexpr size_t kPreparedBytes = 4 * kHugePageBytes;

/// How far beyond a write the file is prepared: in proportion, so that a small file takes no room that it
/// will not need.
uint64_t lookAheadOf(uint64_t end) { return std::min<uint64_t>(end / 2, 16 * kPreparedBytes); }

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
  // Huge pages need a mapping that is aligned to them.
  void* space =
      mmap(nullptr, kMappedFileBytes + kHugePageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (space == MAP_FAILED) return;
  reservation_ = space;
  uint8_t* aligned =
      static_cast<uint8_t*>(space) + (roundUpTo(uintptr_t(space), kHugePageBytes) - uintptr_t(space));
  if (mmap(aligned, kMappedFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor_, 0) ==
      aligned)
    mapping_ = aligned;
}

SharedFile::~SharedFile() {
  if (reservation_ != nullptr) munmap(reservation_, kMappedFileBytes + kHugePageBytes);
  if (spools()) close(descriptor_);
}

/// Threads that add small pages to one file contend for its locks, which halved the rate of `pack` on 16
/// cores. If this fails, they just get small pages.
void SharedFile::prepareHugePagesAfter(uint64_t end) {
  uint64_t prepared = prepared_;
  const uint64_t start = std::max(prepared, roundUpTo(end, kPreparedBytes));
  const uint64_t stop = start + kPreparedBytes;
  if (stop > end + lookAheadOf(end) || !prepared_.compare_exchange_strong(prepared, stop)) return;
  // Only a range that holds a page can be collapsed.
  for (uint64_t at = start; at < stop; at += kHugePageBytes) madvise(mapping_ + at, 1, kPopulateWrite);
  madvise(mapping_ + start, kPreparedBytes, kCollapse);
}

bool SharedFile::writeInPlace(uint64_t offset, size_t bytes, const std::function<void(uint8_t*)>& produce) {
  const uint64_t end = offset + bytes;
  const uint64_t needed = end + lookAheadOf(end);
  if (mapping_ == nullptr || needed > kMappedFileBytes) return false;
  {
    const std::lock_guard lock(growing_);
    if (needed > length_) {
      if (ftruncate(descriptor_, off_t(needed + needed / 8)) != 0) fail();
      length_ = needed + needed / 8;
    }
  }
  // Populating reports a full file system, where a plain store would end the process.
  const uint64_t start = offset - offset % getpagesize();
  if (madvise(mapping_ + start, end - start, kPopulateWrite) != 0) return false;
  produce(mapping_ + offset);
  madvise(mapping_ + start, end - start, MADV_DONTNEED);  // The pages stay in the file.
  prepareHugePagesAfter(end);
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

void BackgroundFile::commit() {
  waitUntilLeft(0);
  file_.commit(size());
}

void BackgroundFile::writeAt(uint64_t position, ByteSpan bytes) {
  constexpr size_t kMostWrites = 8;
  waitUntilLeft(kMostWrites - 1);
  Buffer copy(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy.data());  // GCC 12's ranges::copy goes byte by byte.
  // Where the system grants no thread, the write is deferred until it is waited for.
  writes_.push_back(std::async([this, position, count = bytes.size(), copy = std::move(copy)] {
    file_.write(position, count, [&](uint8_t* to) { std::copy_n(copy.data(), count, to); });
  }));
}

void BackgroundFile::readAt(uint64_t /*position*/, std::span<uint8_t> /*to*/) {
  throw std::logic_error("the file cannot be read back");
}

void BackgroundFile::waitUntilLeft(size_t writes) {
  for (; writes_.size() > writes; writes_.pop_front()) writes_.front().get();
}

}  // namespace warpix
