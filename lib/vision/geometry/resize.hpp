// Changing an image's size, with a filter that widens as the image shrinks.
#pragma once

#include "core/matrix3.hpp"
#include "device/stream.hpp"
#include "kernels/resize/resize.hpp"

namespace warpix {

/// Cubic is Catmull-Rom, and Lanczos has three lobes.
enum class ResizeFilter { Linear, Nearest, Cubic, Lanczos };

/// The map that lays the outer edges of one size on those of the other.
Matrix3 resizeMatrix(Size from, Size to);

/// Holds the weights for one pair of sizes, on the stream's device.
class Resizer {
 public:
  Resizer(Stream& stream, Size from, Size to, ResizeFilter filter = ResizeFilter::Linear);

  /// Colour is weighted by alpha. Nearest, and a size that does not change, copy samples.
  Image operator()(const Image& image) const;

  /// Memory besides the image and the result, and a rough figure for one core.
  static uint64_t scratchBytes(const ImageShape& from, Size to);
  static double cpuSeconds(const ImageShape& from, Size to, ResizeFilter filter);

 private:
  struct Axis {
    Buffer spans;
    Buffer weights;
    int pitch = 0;

    AxisTaps taps() const { return {spans.data<TapSpan>(), weights.data<float>(), pitch}; }
  };

  Axis weighAxis(int from, int to, ResizeFilter filter) const;

  Stream& stream_;
  Size from_;
  Size to_;
  bool copies_;
  Axis across_;
  Axis down_;
};

}  // namespace warpix
