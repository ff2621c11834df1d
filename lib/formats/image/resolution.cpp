#include "formats/image/resolution.hpp"

#include <cmath>

#include "formats/image/exif.hpp"
#include "formats/image/tiff_structure.hpp"

namespace warpix {

std::optional<Resolution> statedResolution(double x, double y, Resolution::Unit unit) {
  if (!(x > 0 && y > 0) || (unit == Resolution::Unit::None && x == y)) return std::nullopt;
  return Resolution{x, y, unit};
}

std::optional<Resolution> resolutionPerMetre(double x, double y) {
  using enum Resolution::Unit;
  constexpr double kInch = metresOf(Inch);
  const auto isWholeInInches = [](double n) { return std::round(std::round(n * kInch) / kInch) == n; };
  if (isWholeInInches(x) && isWholeInInches(y))
    return statedResolution(std::round(x * kInch), std::round(y * kInch), Inch);
  return statedResolution(x / 100, y / 100, Centimetre);
}

std::optional<Resolution> resolutionInExif(ByteSpan exif) {
  using enum Resolution::Unit;
  if (exif.empty()) return std::nullopt;
  const ExifEditor tags(exif);
  const double unit = tags.number(kExifResolutionUnit);
  return statedResolution(tags.number(kExifResolutionX), tags.number(kExifResolutionY),
                          unit == 1   ? None
                          : unit == 3 ? Centimetre
                                      : Inch);
}

Bytes exifOfResolution(const Resolution& resolution) {
  const Bytes zero(8);
  const Bytes unit = {uint8_t(1 + int(resolution.unit)), 0};
  ExifEditor exif(formatExif({.image = {{kExifResolutionX.number, kExifRational, 1, zero},
                                        {kExifResolutionY.number, kExifRational, 1, zero},
                                        {kExifResolutionUnit.number, kExifShort, 1, unit}}}));
  exif.set(kExifResolutionX, {resolution.x});
  exif.set(kExifResolutionY, {resolution.y});
  return exif.bytes();
}

std::optional<std::array<uint32_t, 2>> wholeResolution(const Resolution& resolution, double metres,
                                                       uint32_t most) {
  constexpr double kAspectSteps = 10000;
  const auto [x, y, unit] = resolution;
  double scale = metres / metresOf(unit);
  if (unit == Resolution::Unit::None) {
    const bool fits = x == std::round(x) && y == std::round(y) && std::max(x, y) <= most;
    scale = fits ? 1 : kAspectSteps / std::max(x, y);
  }
  if (!(std::min(x, y) * scale >= 0.5 && std::max(x, y) * scale <= most)) return std::nullopt;
  return std::array{uint32_t(std::llround(x * scale)), uint32_t(std::llround(y * scale))};
}

}  // namespace warpix
