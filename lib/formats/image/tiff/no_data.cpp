#include "formats/image/tiff/no_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.hpp"

namespace warpix {

std::optional<double> parseNoData(std::string_view text, NumberType::Kind kind, int bits) {
  std::string number(text);
  std::replace(number.begin(), number.end(), ',', '.');  // As GDAL does, for writers that follow the locale.
  const std::optional<double> value = parseNumber(number);
  if (!value || kind == NumberType::Kind::Float) return value;
  const double least = kind == NumberType::Kind::Signed ? -std::ldexp(1.0, bits - 1) : 0;
  const double most = least + std::ldexp(1.0, bits) - 1;
  return *value >= least && *value <= most && *value == std::floor(*value) ? value : std::nullopt;
}

float noDataSample(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (std::isnan(value)) return std::numeric_limits<float>::quiet_NaN();
  return float(std::isinf(value) ? value : std::clamp(value, -kLargest, kLargest));
}

void unifyExtremeNoData(Image& page) {
  constexpr float kExtreme = 3.4e38F;
  const float noData = page.shape().noData();
  if (!page.shape().hasNoData || !std::isfinite(noData) || std::abs(noData) < kExtreme) return;
  for (int y = 0; y < page.height(); ++y) {
    auto* row = page.row<float>(y);
    std::replace_if(
        row, row + size_t(page.width()) * page.channels(),
        [&](float sample) { return (noData < 0 ? -sample : sample) >= kExtreme; }, noData);
  }
}

std::string formatNoData(const ImageShape& shape, const std::string& asRead) {
  const std::optional<double> exact = parseNumber(asRead);
  if (shape.labelType != LabelType::AsSamples && exact && noDataSample(*exact) == shape.noData())
    return asRead;
  return fmt::format("{}", double(shape.noData()));
}

}  // namespace warpix
