// One picture from the best parts of many of one shape. Transparent pixels, NaNs and gaps are left out, and
// alpha becomes the greatest.
#pragma once

#include "vision/filters/stacking.hpp"

namespace warpix {

/// Takes each pixel from the frame that is sharpest around it, in memory that does not grow with the frames.
class FocusStack {
 public:
  explicit FocusStack(Stream& stream) : stream_(stream) {}

  /// Frames are on the stream's device, and like the first in shape. Of equally sharp ones the first wins.
  /// Only the first is moved from.
  void add(Image&& frame);

  /// Call it once, after at least one frame.
  Image finish() { return std::move(kept_); }

 private:
  Stream& stream_;
  Image kept_;
  /// For each pixel, the sharpness of the frame that it comes from.
  Image sharpness_;
};

/// Exposure fusion (Mertens, Kautz and Van Reeth 2007), with the default weights of OpenCV's MergeMertens. It
/// reads each frame twice, and holds one at a time. The result is on the stream's device, rounded to `depth`.
Image fuseExposures(Stream& stream, const StoredFrames& frames, SampleType depth);

}  // namespace warpix
