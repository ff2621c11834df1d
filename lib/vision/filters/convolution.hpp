// Linear filters: blurs, and any table of weights.
#pragma once

#include <optional>
#include <vector>

#include "device/stream.hpp"
#include "kernels/filters/convolve.hpp"

namespace warpix {

/// Weights that are laid on the image as written, with the one at (width / 2, height / 2) on the pixel.
class Convolution {
 public:
  static constexpr int kMaxSide = ConvolveKernel::kMaxSide;
  /// A Gaussian is cut off at this many sigmas.
  static constexpr int kGaussianReach = 4;
  static constexpr int kMaxSigma = kMaxSide / 2 / kGaussianReach;

  /// From rows of `width` weights; `normalize` divides results by their sum. Weights that floats cannot hold,
  /// a side over kMaxSide, and normalizing a sum of 0 are Errors.
  Convolution(const std::vector<double>& weights, size_t width, bool normalize = false);

  /// `sigma` is positive, and at most kMaxSigma.
  static Convolution gaussian(double sigma);
  /// The mean of a square, whose side is from 1 to kMaxSide.
  static Convolution box(int side);

  /// Whether it runs as one column and one row.
  bool separable() const { return rows_.size() == size_t(width_); }
  /// Whether the weights sum to 1, so that results are in the units of the image.
  bool keepsUnits() const;
  /// A rough figure for one core.
  double cpuSeconds(const ImageShape& shape) const;

  /// Filters every channel alike, alpha too. A constant border is 0. Sums are rounded once, to `depth` if it
  /// is given. Gaps stay. Without negative weights they count for nothing, and the other weights are scaled
  /// up to the same sum; otherwise a result that gives a gap any weight is a gap.
  Image apply(Stream& stream, const Image& image, Border border = Border::Reflect101,
              std::optional<SampleType> depth = {}) const;
  /// The same for a batch, with no result of less than `leastDepth`.
  std::vector<Image> apply(Stream& stream, const std::vector<const Image*>& images, Border border,
                           SampleType leastDepth) const;

 private:
  /// The same weights down and across.
  Convolution(float divisor, const std::vector<float>& side)
      : column_(side), rows_(side), width_(int(side.size())), divisor_(divisor) {}

  /// Takes the weights apart if, to the precision of floats, they are a column times a row.
  void separate(const std::vector<double>& weights);
  /// The sum of the weights, unless one is negative or all are 0.
  std::optional<float> positiveSum() const;
  /// Takes gaps for values.
  Image applyToSamples(Stream& stream, const Image& image, Border border) const;
  /// For images of at most four channels.
  std::vector<Image> applyToSamples(Stream& stream, const std::vector<const Image*>& images,
                                    Border border) const;

  std::vector<float> column_ = {1};
  std::vector<float> rows_;
  int width_;
  float divisor_ = 1;
};

}  // namespace warpix
