// Sobel, numpy's gradient, and their lengths. Results are exact floats, or a picture made in the same pass.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/filters/derivatives.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {

/// What a filter differentiates: luma, each channel but alpha, or each channel.
enum class FilteredChannels : uint8_t { Luma, Colours, All };

/// How many channels of an image that makes.
int filteredCount(const ImageShape& shape, FilteredChannels channels);

enum class SobelFilter : uint8_t { Size3, Size5, Size7, Scharr };

struct SobelOptions {
  SobelComponent component = SobelComponent::Magnitude;
  SobelFilter filter = SobelFilter::Size3;
  Border border = Border::Reflect101;
  FilteredChannels channels = FilteredChannels::Luma;
};

/// Unscaled, with OpenCV's weights and signs. XY gives dx and dy side by side for each channel.
Image sobel(Stream& stream, const Image& image, const SobelOptions& options,
            const std::optional<Picture>& picture = {});

struct SobelJob {
  const Image* image;
  SobelOptions options;
  std::optional<Picture> picture;
};

/// Each job's result, in order. One job that is an Error fails the call. If any picture lacks a range, the
/// call waits for the device once.
std::vector<Image> sobel(Stream& stream, std::span<const SobelJob> jobs);

/// Reaches the response to a black-to-white step in an image of `type`; symmetric for signed components.
Interval sobelRange(const SobelOptions& options, SampleType type);

/// An image alone, or one page of a volume between its neighbours. It does not own them.
struct Slice {
  const Image* page;
  /// Null at an end of the volume.
  const Image* before = nullptr;
  const Image* after = nullptr;
  bool inVolume = false;
};

/// The distance between samples along x, y and z.
using Spacing = std::array<double, 3>;
constexpr Spacing kUnitSpacing = {1, 1, 1};
/// Within these limits, the squared derivatives of integer samples neither overflow nor vanish.
constexpr Interval kSpacingLimits = {1e-12, 1e12};

enum class GradientComponent : uint8_t { All, X, Y, Z };

struct GradientOptions {
  GradientComponent component = GradientComponent::All;
  Spacing spacing = kUnitSpacing;
  FilteredChannels channels = FilteredChannels::Luma;
};

/// numpy.gradient, and 0 along an axis of one sample. All gives dx, dy and, in a volume, dz for each channel.
Image gradient(Stream& stream, const Slice& slice, const GradientOptions& options,
               const std::optional<Picture>& picture = {});

/// Plus and minus the steepest response to a black-to-white step in an image of `type`.
Interval gradientRange(const GradientOptions& options, bool inVolume, SampleType type);

/// The length of that gradient; for colour, the root mean square of the colour channels' lengths.
Image gradientMagnitude(Stream& stream, const Slice& slice, const Spacing& spacing,
                        const std::optional<Picture>& picture = {});

/// The length of each pixel of 2 or 3 channels, taken as a vector.
Image fieldLength(Stream& stream, const Image& field, const std::optional<Picture>& picture = {});

}  // namespace warpix
