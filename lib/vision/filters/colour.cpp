#include "vision/filters/colour.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/common/no_data.hpp"

namespace warpix {
namespace {

std::optional<uint64_t> parseDigits(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Colour colourOfHex(uint64_t bits) {
  Colour colour;
  for (const int shift : {16, 8, 0}) colour.values.push_back(bits >> shift & 255);
  colour.white = 255;
  return colour;
}

int labelBits(const ImageShape& shape) {
  return 8 * bytesPerSample(shape.type) * samplesPerLabel(shape.labelType);
}

/// Whether a sample, or a wide label, can have the value.
bool holdsValue(const ImageShape& shape, long double value) {
  using enum LabelType;
  if (shape.labelType == AsSamples)
    return shape.type == SampleType::F32 ? !std::isinf(float(value))
                                         : value >= 0 && value <= whiteOf(shape.type);
  const long double count = std::ldexp(1.0L, labelBits(shape));
  const long double least = shape.labelType == U32 || shape.labelType == U64 ? 0 : -count / 2;
  return value == std::floor(value) && value >= least && value < least + count;
}

/// One value for each channel, or for each wide label.
std::vector<long double> spreadOver(std::vector<long double> values, const ImageShape& shape,
                                    std::string_view what) {
  const size_t given = values.size();
  const size_t channels = shape.channels / samplesPerLabel(shape.labelType);
  const size_t colours = channels - (shape.hasAlpha() ? 1 : 0);
  if (given == 1) values.resize(channels, values[0]);
  if ((given == 3 || given == 4) && given != channels) {
    const bool grey = values[0] == values[1] && values[1] == values[2];
    if (colours == 1 && (grey || shape.kind != ChannelKind::Labels)) {
      if (!grey) values[0] = (299 * values[0] + 587 * values[1] + 114 * values[2]) / 1000;
      values.erase(values.begin() + 1, values.begin() + 3);
      values.resize(std::min(values.size(), channels));
    } else if (grey && given == 3) {
      values.resize(colours, values[0]);
    }
  }
  if (values.size() == colours) values.resize(channels, whiteOf(shape.type));
  if (values.size() != channels)
    throw Error("{} has {} values, which do not suit a {} image", what, given, describe(shape));
  return values;
}

}  // namespace

std::optional<Colour> parseColour(std::string_view text) {
  const std::string name = lowerCase(text);
  if (name == "white" || name == "black") return colourOfHex(name == "white" ? 0xFFFFFF : 0);
  Colour colour;
  if (name == "transparent") {
    colour = {0};
    colour.transparent = true;
    return colour;
  }
  if (name.starts_with('#')) {
    const std::optional<uint64_t> bits = name.size() == 7 ? parseDigits(text.substr(1), 16) : std::nullopt;
    return bits ? std::optional(colourOfHex(*bits)) : std::nullopt;
  }
  for (const std::string_view part : split(text, ',')) {
    const std::optional<double> number = parseNumber(part);
    if (!number || std::isinf(*number)) return std::nullopt;
    // A double would round a label beyond 2^53.
    const std::optional<uint64_t> whole = parseDigits(part.substr(part.starts_with('-') ? 1 : 0), 10);
    colour.values.push_back(whole ? std::copysign(static_cast<long double>(*whole), *number) : *number);
  }
  return colour;
}

PixelValues channelValues(const Colour& colour, const ImageShape& shape, std::string_view what) {
  const bool wide = shape.labelType != LabelType::AsSamples;
  if (wide && colour.white) throw Error("{} is a colour, which does not suit {}", what, describe(shape));
  std::vector<long double> values = colour.values;
  for (long double& value : values) {
    if (colour.white) value = value * whiteOf(shape.type) / *colour.white;
    if (!holdsValue(shape, value)) {
      throw Error("{} {} is outside the range of {}", what, double(value),
                  wide ? describe(shape) : fmt::format("this {} image", depthName(shape.type)));
    }
  }
  PixelValues result = {};
  auto next = result.begin();
  for (const long double value : spreadOver(std::move(values), shape, what)) {
    if (!wide) *next++ = float(value);
    for (int part = 0; wide && part < samplesPerLabel(shape.labelType); ++part) {
      const uint64_t bits = value < 0 ? uint64_t(int64_t(value)) : uint64_t(value);
      *next++ = float(bits >> 16 * part & uint64_t(whiteOf(shape.type)));
    }
  }
  return result;
}

PixelValues defaultFill(const ImageShape& shape) {
  PixelValues fill = {};
  if (!mayHaveGaps(shape)) return fill;
  if (shape.type == SampleType::F32) {
    fill.fill(shape.noData());
  } else if (holdsValue(shape, shape.noData())) {
    fill = channelValues({shape.noData()}, shape, "no-data");
  }
  return fill;
}

}  // namespace warpix
