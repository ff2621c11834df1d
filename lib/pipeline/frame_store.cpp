#include "pipeline/frame_store.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "core/error.hpp"

namespace warpix {
namespace {

/// Repeats pread or pwrite until all bytes have moved. False leaves the cause in errno.
template <class Transfer>
bool transferAll(Transfer transfer, int descriptor, uint8_t* data, size_t bytes, uint64_t position) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t moved = transfer(descriptor, data + done, bytes - done, off_t(position + done));
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

}  // namespace

FrameStore::~FrameStore() {
  if (descriptor_ >= 0) close(descriptor_);
}

void FrameStore::add(Image frame) {
  constexpr size_t kFrameOverhead = 256;
  frameBytes_ = frame.shape().storageBytes();
  if ((size_ + uint64_t(1)) * (frameBytes_ + kFrameOverhead) <= memoryBytes_) {
    held_.push_back(std::move(frame));
  } else {
    if (descriptor_ < 0) createFile();
    if (!transferAll(pwrite, descriptor_, frame.row(0), frameBytes_, (size_ - held_.size()) * frameBytes_))
      fail();
  }
  ++size_;
}

void FrameStore::read(int frame, size_t offset, size_t bytes, uint8_t* to) const {
  if (size_t(frame) < held_.size()) {
    memcpy(to, held_[frame].row(0) + offset, bytes);
  } else if (!transferAll(pread, descriptor_, to, bytes, (frame - held_.size()) * frameBytes_ + offset)) {
    fail();
  }
}

void FrameStore::createFile() {
  const char* variable = std::getenv("TMPDIR");
  folder_ = variable != nullptr && *variable != 0 ? variable : "/tmp";
  std::string path = folder_ + "/.warpix-frames-XXXXXX";
  descriptor_ = mkstemp(path.data());
  if (descriptor_ < 0) fail();
  unlink(path.c_str());
}

void FrameStore::fail() const {
  throw Error("cannot keep frames in {}: {}; raise --memory, or set TMPDIR", folder_, systemMessage());
}

}  // namespace warpix
