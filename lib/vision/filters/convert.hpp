// Changes of depth and channels. As in all of vision/, images and results are on the stream's device.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/common/convert.hpp"

namespace warpix {

/// White stays white: 255, 65535 or 1. Gaps stay gaps, as in withDepth().
Image convertDepth(Stream& stream, const Image& image, SampleType type);

/// `low` becomes black and `high` white, in a picture of `type`.
Image mapRange(Stream& stream, const Image& image, double low, double high, SampleType type);

/// One channel of luma, rounded at the image's own depth and then converted to `type`. Alpha is ignored.
/// A gap in any channel gives a gap, which in floats is NaN.
Image toLuma(Stream& stream, const Image& image, SampleType type);

/// An image with alpha laid over a colour in the image's own units. Grey uses the first value.
Image flattenAlpha(Stream& stream, const Image& image, const std::array<float, 3>& background);

/// One of the conversions above, as part of a batch that may mix them.
class ConvertJob {
 public:
  static ConvertJob depth(const Image& image, SampleType type);
  static ConvertJob range(const Image& image, double low, double high, SampleType type);
  static ConvertJob luma(const Image& image, SampleType type);
  /// With a `depth`, it is rounded only to that.
  static ConvertJob flatten(const Image& image, const std::array<float, 3>& background,
                            std::optional<SampleType> depth = {});

 private:
  friend std::vector<Image> convert(Stream& stream, std::span<const ConvertJob> jobs);

  ConvertJob(const Image& image, int channels, SampleType type, const ConvertKernel& kernel);

  /// Complete but for the target's memory.
  ConvertKernel kernel_;
};

/// Each job's result, in order. The jobs' images must still exist.
std::vector<Image> convert(Stream& stream, std::span<const ConvertJob> jobs);

std::vector<Image> convertDepth(Stream& stream, std::span<const Image* const> images, SampleType type);

}  // namespace warpix
