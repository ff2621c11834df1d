// Warping, differentiating, converting and comparing images.
#pragma once

#include "warpix/v1/image.hpp"
#include "warpix/v1/matrix.hpp"

namespace warpix::v1 {

enum class Interpolation { Nearest, Linear, Cubic };

/// Left of `abcd`: Constant `ff|`, Replicate `aa|`, Reflect `ba|`, Reflect101 `cb|`, Wrap `cd|`.
enum class Border { Constant, Replicate, Reflect, Reflect101, Wrap };

struct Sampling {
  Interpolation interpolation = Interpolation::Linear;
  Border border = Border::Constant;
  /// The constant border for each channel, in the image's own units.
  std::array<float, 4> fill = {};
  /// Average over each pixel's footprint where the map shrinks.
  bool antialias = false;
};

/// `matrix` maps the image onto a canvas of `size`.
Image warp(const Device& device, const Image& image, const Matrix3& matrix, Size size,
           const Sampling& sampling = {});

/// About the centre, onto the smallest canvas that loses nothing.
Image rotate(const Device& device, const Image& image, double degrees, const Sampling& sampling = {});

enum class Derivative { Magnitude, X, Y };

/// The 3x3 Sobel filter of the luma, unscaled, as one channel of floats.
Image sobel(const Device& device, const Image& image, Derivative derivative = Derivative::Magnitude);

/// numpy.gradient of the luma, as one channel of floats. The magnitude of a colour image is the root mean
/// square of its colour channels' magnitudes.
Image gradient(const Device& device, const Image& image, Derivative derivative = Derivative::Magnitude);

/// The same picture at another depth: white stays white.
Image convert(const Device& device, const Image& image, SampleType type);

/// A picture in which `low` is black and `high` is white, such as of a derivative.
Image mapRange(const Device& device, const Image& image, double low, double high,
               SampleType type = SampleType::U8);

struct Comparison {
  /// Pixels in which any channel is off by more than the tolerance. NaN equals only NaN.
  std::uint64_t differing = 0;
  /// Of any sample, whatever the tolerance. Infinite between a number and NaN.
  double maxDifference = 0;
  /// In dB, and infinite for equal images.
  double psnr = 0;
  /// Wang et al.'s. Nothing under 11 pixels a side, or where NaN or an infinity differs.
  std::optional<double> ssim;
};

/// Images that differ in size, channels or depth are an Error.
Comparison compare(const Device& device, const Image& golden, const Image& actual, double tolerance = 0);

}  // namespace warpix::v1
