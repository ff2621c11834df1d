// A fill or a background as a user gives it, and what it means for one image.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "core/image.hpp"

namespace warpix {

struct Colour {
  /// A long double holds every 64-bit label exactly.
  std::vector<long double> values;
  /// The value of white among them. Without one, they are in the image's own units.
  std::optional<float> white;
  /// Whether an image that lacks alpha is to get it.
  bool transparent = false;

  Colour() = default;
  Colour(std::initializer_list<long double> numbers) : values(numbers) {}

  bool empty() const { return values.empty(); }
};

/// `white`, `black`, `transparent`, `#rrggbb`, or numbers with commas between, which may be NaN.
std::optional<Colour> parseColour(std::string_view text);

/// A value for each sample of a pixel.
using PixelValues = std::array<float, kMaxBands>;

/// From one value for all channels, one for each, or one for each but alpha, which is then opaque. RGB on
/// grey is its luma, and wide labels become their bits. Values that the image cannot hold are an Error that
/// names them as `what`.
PixelValues channelValues(const Colour& colour, const ImageShape& shape, std::string_view what);

/// The no-data value if the image has one that it can hold, and otherwise 0.
PixelValues defaultFill(const ImageShape& shape);

}  // namespace warpix
