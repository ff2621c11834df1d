// Measuring how two images of one shape differ. Every device gives the same figures.
#pragma once

#include <optional>
#include <vector>

#include "device/stream.hpp"
#include "kernels/compare/difference.hpp"

namespace warpix {

/// The parts of an image that a comparison leaves out. All of it is on the host.
class IgnoredArea {
 public:
  /// The boxes may overlap, and may reach outside the image.
  IgnoredArea(const ImageShape& shape, const std::vector<PixelBounds>& boxes);

  bool empty() const { return boxes_.empty(); }
  /// Clipped to the image.
  const std::vector<PixelBounds>& boxes() const { return boxes_; }
  /// Unless empty(): 8-bit with the image's size and channels, and 1 where it is ignored.
  const Image& mask() const { return mask_; }
  /// How many of the ignored pixels are at least `margin` pixels from every edge.
  uint64_t count(int margin = 0) const;
  /// A copy of `actual` with the golden's pixels in the area, so that nothing differs there.
  Image hideIn(const Image& actual, const Image& golden) const;

 private:
  std::vector<PixelBounds> boxes_;
  Image mask_;
};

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
