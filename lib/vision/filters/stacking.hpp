// One image from many of one shape, sample by sample. A NaN in any frame gives NaN. Gaps are left out.
#pragma once

#include <functional>

#include "device/stream.hpp"

namespace warpix {

enum class StackOperation { Mean, Max, Min, Median };

/// The mean, maximum or minimum, in memory that does not grow with the frames.
class RunningStack {
 public:
  RunningStack(Stream& stream, StackOperation operation) : stream_(stream), operation_(operation) {}

  /// Frames are on the stream's device, and like the first in shape. The mean of floats depends on their
  /// order. Only a frame that is kept is moved from.
  void add(Image&& frame);

  /// Call it once, after at least one frame. A mean is rounded once, to `meanType`; white stays white.
  Image finish(SampleType meanType);

 private:
  Stream& stream_;
  StackOperation operation_;
  ImageShape shape_;
  int frames_ = 0;
  Buffer sums_;
  /// Of the frames in each sum, if there may be gaps.
  Buffer counts_;
  Image extreme_;
};

/// Copies `bytes` bytes of a frame's storage, from `offset` on, to host memory.
using FramePartReader = std::function<void(int frame, size_t offset, size_t bytes, uint8_t* to)>;

/// The median of `frames` images, as a host image. It holds about `memoryBytes` of them at a time.
Image medianOfFrames(Stream& stream, const ImageShape& shape, int frames, uint64_t memoryBytes,
                     const FramePartReader& read);

}  // namespace warpix
