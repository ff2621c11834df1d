#include "warpix/v1/pixels.hpp"

#include <algorithm>
#include <cmath>

#include "api/bridge.hpp"
#include "vision/compare/comparison.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/derivative_operations.hpp"
#include "vision/filters/operations.hpp"
#include "vision/geometry/resize_operation.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix::v1 {
namespace {

Metadata metadataAfter(const Image& image, const ImageChange& change) {
  Warnings unheard;
  return updatedMetadata(Bridge::stateOf(image).metadata, change, unheard);
}

/// Runs a batch of one. A derivative is an image like any other, but for its colour profile.
Image applyOnDevice(const Device& device, const Image& image, const Operation& operation) {
  return onStream(device, [&](Stream& stream) {
    const Uploaded input(stream, image);
    const Plan plan = operation.plan({input.pixels().shape()});
    warpix::Image result = operation.apply(stream, input.pixels(), plan);
    Metadata metadata = metadataAfter(image, {input.pixels().shape(), plan.shape,
                                              plan.matrix.value_or(warpix::Matrix3()), plan.changesPixels});
    if (result.channels() == 1) result.setKind(ChannelKind::Colour);
    return Bridge::wrap(stream.toHost(std::move(result)), std::move(metadata));
  });
}

warpix::Border innerBorder(Border border) {
  using enum warpix::Border;
  return translate(border, {Constant, Replicate, Reflect, Reflect101, Wrap});
}

warpix::Sampling innerSampling(const Sampling& sampling) {
  using enum warpix::Interpolation;
  warpix::Sampling inner{translate(sampling.interpolation, {Nearest, Linear, Cubic}),
                         innerBorder(sampling.border),
                         {},
                         sampling.antialias};
  std::ranges::copy(sampling.fill, inner.fill.begin());
  return inner;
}

}  // namespace

Point Matrix3::apply(Point point) const {
  const auto [x, y] = warpix::Matrix3{values}.apply({point.x, point.y});
  return {x, y};
}

std::optional<Matrix3> Matrix3::inverse() const {
  const std::optional<warpix::Matrix3> inner = warpix::Matrix3{values}.inverse();
  return inner ? std::optional(Matrix3{inner->normalized().values}) : std::nullopt;
}

Matrix3 operator*(const Matrix3& second, const Matrix3& first) {
  return {(warpix::Matrix3{second.values} * warpix::Matrix3{first.values}).values};
}

Image warp(const Device& device, const Image& image, const Matrix3& matrix, Size size,
           const Sampling& sampling) {
  return applyOnDevice(device, image,
                       Warp({.sampling = innerSampling(sampling),
                             .matrix = warpix::Matrix3{matrix.values},
                             .size = checkedSize(size)}));
}

Image rotate(const Device& device, const Image& image, double degrees, const Sampling& sampling) {
  if (!std::isfinite(degrees)) throw Error("the angle is not finite");
  return applyOnDevice(device, image,
                       Warp({.sampling = innerSampling(sampling),
                             .matrix = warpix::Matrix3::rotation(degrees),
                             .canvas = CanvasRule::Fit}));
}

Image sobel(const Device& device, const Image& image, Derivative derivative) {
  using enum SobelComponent;
  return applyOnDevice(device, image,
                       warpix::Derivative(SobelOptions{translate(derivative, {Magnitude, X, Y})}));
}

Image gradient(const Device& device, const Image& image, Derivative derivative) {
  using enum GradientComponent;
  if (derivative == Derivative::Magnitude)
    return applyOnDevice(device, image, warpix::Derivative(MagnitudeOptions()));
  return applyOnDevice(device, image,
                       warpix::Derivative(GradientOptions{translate(derivative, {All, X, Y})}));
}

Image convert(const Device& device, const Image& image, SampleType type) {
  return applyOnDevice(device, image, Convert({innerType(type)}));
}

Image mapRange(const Device& device, const Image& image, double low, double high, SampleType type) {
  if (!(std::abs(high - low) >= kNarrowestRange) || !std::isfinite(float(low)) || !std::isfinite(float(high)))
    throw Error(fmt::format("{} to {} is not a range of two different finite floats", low, high));
  return onStream(device, [&](Stream& stream) {
    const ImageShape shape = Bridge::stateOf(image).pixels.shape();
    ImageShape numbers = shape;
    numbers.kind = ChannelKind::Numbers;
    Metadata metadata = metadataAfter(image, {shape, numbers});
    return Bridge::wrap(
        stream.toHost(warpix::mapRange(stream, Uploaded(stream, image).pixels(), low, high, innerType(type))),
        std::move(metadata));
  });
}

Comparison compare(const Device& device, const Image& golden, const Image& actual, double tolerance) {
  return onStream(device, [&](Stream& stream) {
    const Uploaded first(stream, golden);
    const Uploaded second(stream, actual);
    const ImageShape& shape = first.pixels().shape();
    const Difference difference = measureDifference(stream, first.pixels(), second.pixels(), tolerance);
    const double white = whiteOf(shape.type);
    const bool finite = difference.largest != kInfiniteDistance;
    Comparison result{
        difference.differing, finite ? difference.largest : HUGE_VAL,
        peakSignalToNoise(difference.squares / (white * white) / double(shape.pixels() * shape.channels))};
    if (finite) result.ssim = measureSimilarity(stream, first.pixels(), second.pixels(), {shape, {}}).mean();
    // Rounding must not make images that differ pass as identical.
    if (result.ssim && difference.largest != 0)
      result.ssim = std::min(*result.ssim, std::nextafter(1.0, 0.0));
    return result;
  });
}

}  // namespace warpix::v1
