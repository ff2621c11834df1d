// Keeping more images than fit in memory.
#pragma once

#include <string>
#include <vector>

#include "core/image.hpp"

namespace warpix {

/// Host images of one shape. Those beyond `memoryBytes` go to a file in $TMPDIR or /tmp that has no name, and
/// so ends with the process. Failures are Errors.
class FrameStore {
 public:
  explicit FrameStore(uint64_t memoryBytes) : memoryBytes_(memoryBytes) {}
  FrameStore(const FrameStore&) = delete;
  FrameStore& operator=(const FrameStore&) = delete;
  ~FrameStore();

  int size() const { return size_; }
  void add(Image frame);

  /// Copies part of a frame's storage. Many threads may call it at once.
  void read(int frame, size_t offset, size_t bytes, uint8_t* to) const;

 private:
  void createFile();
  [[noreturn]] void fail() const;

  uint64_t memoryBytes_;
  size_t frameBytes_ = 0;
  int size_ = 0;
  std::vector<Image> held_;
  std::string folder_;
  int descriptor_ = -1;
};

}  // namespace warpix
