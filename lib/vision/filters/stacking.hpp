// One image from many of one shape, sample by sample. Gaps are left out. A NaN in any frame gives NaN, unless
// empty samples are skipped: then NaNs and transparent pixels are left out too, and alpha is the greatest.
#pragma once

#include <functional>

#include "device/stream.hpp"

namespace warpix {

enum class StackOperation { Mean, Max, Min, Median, SigmaClip, Focus, Exposure };

struct StackOptions {
  StackOperation operation = StackOperation::Mean;
  /// SigmaClip, Focus and Exposure always skip.
  bool skipEmpty = false;
  double sigmas = 3;
};

/// The mean, maximum or minimum, in memory that does not grow with the frames.
class RunningStack {
 public:
  RunningStack(Stream& stream, StackOperation operation, bool skipEmpty = false)
      : stream_(stream), operation_(operation), skipEmpty_(skipEmpty) {}

  /// Frames are on the stream's device, and like the first in shape. The mean of floats depends on their
  /// order. Only a frame that is kept is moved from.
  void add(Image&& frame);

  /// Call it once, after at least one frame. A mean is rounded once, to `meanType`; white stays white.
  Image finish(SampleType meanType);

 private:
  Stream& stream_;
  StackOperation operation_;
  bool skipEmpty_;
  ImageShape shape_;
  int frames_ = 0;
  Buffer sums_;
  /// Of the frames in each sum, if samples may be empty.
  Buffer counts_;
  Image extreme_;
};

/// Images of one shape that can be read again.
struct StoredFrames {
  ImageShape shape;
  int count;
  /// Copies `bytes` bytes of a frame's storage, from `offset` on, to host memory. Many threads call it.
  std::function<void(int frame, size_t offset, size_t bytes, uint8_t* to)> read;
};

/// The median, on the stream's device. It holds about `memoryBytes` of the frames at a time.
Image medianOfFrames(Stream& stream, const StoredFrames& frames, uint64_t memoryBytes,
                     bool skipEmpty = false);

/// Likewise the mean of the samples within `sigmas` robust standard deviations of their median, rounded once
/// to `depth`. It skips empty samples.
Image clippedMeanOfFrames(Stream& stream, const StoredFrames& frames, uint64_t memoryBytes, double sigmas,
                          SampleType depth);

}  // namespace warpix
