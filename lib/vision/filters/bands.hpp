// Kernels take one to four channels, and know nothing of no-data. These let them work on any image.
#pragma once

#include <deque>
#include <functional>

#include "core/warning.hpp"
#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/common/no_data.hpp"

namespace warpix {

/// Whether the channels are neither grey nor RGB, with or without alpha.
bool hasBands(const ImageShape& shape);

/// For work on luma, which is that of the first three channels or of the first of two.
Warnings lumaWarnings(const ImageShape& shape);

/// Throws an Error for labels that are carried as their bits, on which no arithmetic makes sense.
void refuseWideLabels(const ImageShape& shape);

/// `count` channels from `first` on, as plain numbers.
Image copyOfChannels(Stream& stream, const Image& image, int first, int count);

/// Calls `visit(group, first)` for copies of one or three neighbouring channels, which no kernel takes for
/// alpha. `first` is the group's place among the image's channels.
void forChannelGroups(Stream& stream, const Image& image,
                      const std::function<void(const Image&, int)>& visit);

/// Puts together what `filter(group, first)` gives for those groups, which is of `size`.
Image filterChannelGroups(Stream& stream, const Image& image, Size size,
                          const std::function<Image(const Image&, int)>& filter);

/// The shape at another depth. The no-data value is converted as a sample is.
ImageShape withDepth(const ImageShape& shape, SampleType type);

/// Floats in the image's own units. Gaps become NaN, which is then the no-data value.
Image floatsWithNanGaps(Stream& stream, const Image& image);

/// A batch in which those floats stand for the images that may have gaps.
class NanForGaps {
 public:
  NanForGaps(Stream& stream, std::vector<const Image*> batch) : images(std::move(batch)) {
    for (const Image*& image : images) {
      if (mayHaveGaps(image->shape())) image = &floats_.emplace_back(floatsWithNanGaps(stream, *image));
    }
  }

  std::vector<const Image*> images;

 private:
  std::deque<Image> floats_;
};

/// The samples times `scale`, as an image of `shape`. Gaps, and those of `earlier` if it is not null, get
/// its no-data value.
Image convertAroundGaps(Stream& stream, const Image& image, const ImageShape& shape, float scale,
                        const Image* earlier = nullptr);

/// An image with gaps as two plain ones. A linear filter of both, and their quotient, give gaps no weight
/// (normalised convolution, Knutsson and Westin 1993).
struct WeightedImage {
  /// Floats in the image's own units, with 0 for gaps.
  Image values;
  /// 1, or 0 for gaps.
  Image weights;

  static WeightedImage of(Stream& stream, const Image& image);

  /// After resampling. A sample is a gap if gaps had more than half of its weight, so they keep their area.
  Image resampled(Stream& stream, const ImageShape& shape) const;
  /// After a filter with no negative weight: the quotient times `scale`. The gaps of `original` stay.
  Image filtered(Stream& stream, const ImageShape& shape, float scale, const Image& original) const;
};

/// The memory that groups and weights need on the way from an image to one of another size.
uint64_t bandScratchBytes(const ImageShape& from, Size to);

/// A rough figure for what they cost one core.
double bandCpuSeconds(const ImageShape& from, Size to);

}  // namespace warpix
