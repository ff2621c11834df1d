// Measuring how two images of one shape differ. Every device gives the same figures. Images of more than four
// bands are measured on the host, and may be there whatever the stream's device.
#pragma once

#include <optional>
#include <vector>

#include "device/stream.hpp"
#include "kernels/compare/difference.hpp"

namespace warpix {

/// The most channels that the kernels take.
constexpr int kMostInterleaved = 4;

/// Whether the size, the channels and the type are equal, whatever the samples are said to mean.
bool haveSameSamples(const ImageShape& first, const ImageShape& second);

/// `count` channels of a host image from the `first`, with zeros for those that it lacks, as a plain picture.
Image copyBands(const Image& image, int first, int count);

/// The parts of an image that a comparison leaves out. All of it is on the host.
class IgnoredArea {
 public:
  /// The boxes may overlap, and may reach outside the image.
  IgnoredArea(const ImageShape& shape, const std::vector<PixelBounds>& boxes);

  /// Leaves out one more pixel, in which the two images are equal.
  void add(int x, int y);

  bool empty() const { return mask_.width() == 0; }
  bool coversAll() const { return count() == shape_.pixels(); }
  /// Clipped to the image.
  const std::vector<PixelBounds>& boxes() const { return boxes_; }
  /// Unless empty(): 8-bit with the image's size and channels, and 1 where it is ignored.
  const Image& mask() const { return mask_; }
  /// How many of the ignored pixels are at least `margin` pixels from every edge.
  uint64_t count(int margin = 0) const;
  /// A copy of `actual` with the golden's pixels in the boxes, so that nothing differs there.
  Image hideIn(const Image& actual, const Image& golden) const;

 private:
  void cover(const PixelBounds& box);

  ImageShape shape_;
  std::vector<PixelBounds> boxes_;
  Image mask_;
};

/// Rewrites the no-data of two host images so that a gap equals a gap, and is far from any value: NaN, or for
/// integers the end of their range that is further from it. If only one image names a no-data value, it holds
/// for both. Pixels that are all gaps on both sides are added to `ignored`.
void reconcileGaps(Image& first, Image& second, IgnoredArea& ignored);

/// The tolerance as the kernels apply it to samples of this type.
float sampleTolerance(double tolerance, SampleType type);

/// A pixel differs if any of its samples is off by more than the tolerance. NaN equals only NaN.
Difference measureDifference(Stream& stream, const Image& first, const Image& second, double tolerance = 0);

/// PSNR in dB, from the mean squared error in units of white. Infinite for 0.
double peakSignalToNoise(double meanSquare);

/// SSIM (Wang, Bovik, Sheikh and Simoncelli 2004), as a sum over the windows of all channels so that pages
/// can be pooled.
struct Similarity {
  /// The sum of 1 - SSIM.
  double loss = 0;
  uint64_t windows = 0;

  /// Nothing without a window.
  std::optional<double> mean() const;
};

/// The windows that lie inside an image, counting each channel, less those whose centre is ignored.
uint64_t ssimWindows(const ImageShape& shape, const IgnoredArea& ignored);

/// Samples that are not finite count as 0.
Similarity measureSimilarity(Stream& stream, const Image& first, const Image& second,
                             const IgnoredArea& ignored);

/// A rough figure for one core, to weigh against starting a GPU.
double comparisonCpuSeconds(const ImageShape& shape, bool withSimilarity);

}  // namespace warpix
