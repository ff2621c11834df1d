#include "io/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "io/file_status.hpp"

namespace warpix {
namespace {

constexpr size_t kReadAhead = size_t(16) << 10;
/// A file up to this size is read at once, whatever is asked for.
constexpr size_t kSmallFile = size_t(256) << 10;

}  // namespace

void throwCutShort() { throw Error("the file is cut short"); }

ByteSource ByteSource::open(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw Error("cannot read: {}", systemMessage());
  return ByteSource(descriptor);
}

ByteSource ByteSource::standardInput() {
  const int descriptor = dup(STDIN_FILENO);
  if (descriptor < 0) throw Error("cannot read: {}", systemMessage());
  ByteSource source(descriptor);
  // What is left of a file that others have begun to read is like a pipe.
  if (source.size_ && lseek(descriptor, 0, SEEK_CUR) != 0) source.size_.reset();
  return source;
}

ByteSource::ByteSource(int descriptor) : descriptor_(descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  version_ = FileStatus(status).version();
}

ByteSource ByteSource::part(uint64_t offset, uint64_t size) const {
  if (offset > size_.value() || size > size_.value() - offset) throwCutShort();
  ByteSource part{ByteSpan()};
  part.descriptor_ = descriptor_;
  part.size_ = size;
  part.version_.add(version_, offset);
  part.part_ = {offset, offset, offset + size};
  return part;
}

ByteSource ByteSource::twin() const {
  if (descriptor_ < 0) return ByteSource(ByteSpan(window_.data() - position_, size_.value()));
  ByteSource twin = part(0, size_.value());
  if (part_) twin.part_ = {part_->begin, part_->begin, part_->end};
  return twin;
}

size_t ByteSource::readAt(uint64_t offset, std::span<uint8_t> to) const {
  for (;;) {
    const ssize_t got = pread(descriptor_, to.data(), to.size(), off_t(offset));
    if (got >= 0) return got;
    if (errno != EINTR) throw Error("cannot read: {}", systemMessage());
  }
}

ByteSource::ByteSource(ByteSource&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      buffer_(std::move(other.buffer_)),
      window_(other.window_),
      position_(other.position_),
      size_(other.size_),
      version_(other.version_),
      part_(other.part_) {}

ByteSource::~ByteSource() { closeDescriptor(); }

void ByteSource::closeDescriptor() {
  if (descriptor_ >= 0 && !part_) close(descriptor_);
  descriptor_ = -1;
}

size_t ByteSource::readDescriptor(void* to, size_t count) {
  if (descriptor_ < 0) return 0;
  if (part_) {
    const size_t got =
        readAt(part_->next, {static_cast<uint8_t*>(to), std::min<uint64_t>(count, part_->end - part_->next)});
    part_->next += got;
    return got;
  }
  for (;;) {
    const ssize_t got = ::read(descriptor_, to, count);
    if (got >= 0) return got;
    if (errno != EINTR) throw Error("cannot read: {}", systemMessage());
  }
}

void ByteSource::consume(size_t count) {
  if (recording_ != nullptr) recording_->insert(recording_->end(), window_.data(), window_.data() + count);
  window_ = window_.subspan(count);
  position_ += count;
}

void ByteSource::moveWindowToBuffer(size_t capacity) {
  const Buffer outgrown = capacity > buffer_.size() ? std::exchange(buffer_, Buffer(capacity)) : Buffer();
  if (!window_.empty()) std::memmove(buffer_.data(), window_.data(), window_.size());
  window_ = {buffer_.data(), window_.size()};
}

ByteSpan ByteSource::peek(size_t count) {
  if (window_.size() < count && descriptor_ >= 0) {
    // The byte to spare shows whether the file is longer than it said.
    const size_t whole = size_ && *size_ <= kSmallFile ? *size_ + 1 : 0;
    moveWindowToBuffer(std::max({count, whole, kReadAhead}));
    while (window_.size() < count) {
      const size_t got = readDescriptor(buffer_.data() + window_.size(), buffer_.size() - window_.size());
      if (got == 0) break;
      window_ = {buffer_.data(), window_.size() + got};
      if (position_ == 0 && size_ == window_.size()) closeDescriptor();
    }
  }
  return window_.first(std::min(count, window_.size()));
}

size_t ByteSource::readUpTo(void* to, size_t count) {
  if (count < kReadAhead || recording_ != nullptr) peek(count);
  size_t done = std::min(count, window_.size());
  if (done != 0) std::memcpy(to, window_.data(), done);
  consume(done);
  for (size_t got = 1; done < count && got != 0; done += got, position_ += got) {
    got = readDescriptor(static_cast<uint8_t*>(to) + done, count - done);
  }
  return done;
}

void ByteSource::read(void* to, size_t count) {
  if (readUpTo(to, count) != count) throwCutShort();
}

int ByteSource::get() {
  if (window_.empty() && peek(1).empty()) return -1;
  const int byte = window_[0];
  consume(1);
  return byte;
}

ByteSpan ByteSource::rest() {
  size_t wanted = size_ && *size_ >= position_ ? *size_ - position_ + 1 : kReadAhead;
  while (peek(wanted).size() == wanted) wanted *= 2;
  const ByteSpan all = window_;
  consume(all.size());
  return all;
}

void ByteSource::skip(uint64_t count) {
  constexpr uint64_t kPiece = 256 << 10;
  constexpr uint64_t kMostReserved = 64 << 20;
  expect(count);
  if (size_ && recording_ == nullptr) return seek(position_ + count);
  if (recording_ != nullptr && count > kPiece) {
    recording_->reserve(recording_->size() + std::min(count, kMostReserved));
  }
  while (count != 0) {
    const size_t got = peek(std::min(count, kPiece)).size();
    if (got == 0) throwCutShort();
    consume(got);
    count -= got;
  }
}

void ByteSource::expect(uint64_t count) const {
  if (size_ && count > *size_ - std::min(*size_, position_)) throwCutShort();
}

Bytes ByteSource::record(const std::function<void()>& reading) {
  Bytes taken;
  recording_ = &taken;
  try {
    reading();
  } catch (...) {
    recording_ = nullptr;
    throw;
  }
  recording_ = nullptr;
  return taken;
}

void ByteSource::seek(uint64_t position) {
  if (!size_) throw Error("cannot seek in a pipe");
  if (position > *size_) throwCutShort();
  if (descriptor_ < 0) {
    window_ = {window_.data() - position_ + position, size_t(*size_ - position)};
  } else if (position >= position_ && position - position_ <= window_.size()) {
    window_ = window_.subspan(position - position_);
  } else if (part_) {
    part_->next = part_->begin + position;
    window_ = {};
  } else {
    if (lseek(descriptor_, off_t(position), SEEK_SET) < 0) throw Error("cannot read: {}", systemMessage());
    window_ = {};
  }
  position_ = position;
}

}  // namespace warpix
