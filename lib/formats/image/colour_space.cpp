#include "formats/image/colour_space.hpp"

#include <algorithm>
#include <array>

#include "formats/image/image_format.hpp"
#include "io/numbers.hpp"

namespace warpix {
namespace {

/// PNG's values for sRGB, in 1/100000: the gamma, and x and y of white, red, green and blue.
constexpr std::array kSrgbGamma = {45455};
constexpr std::array kSrgbChromaticities = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
/// libpng takes a gamma within 5% for the same.
constexpr int kGammaTolerance = kSrgbGamma[0] / 20;
constexpr int kChromaticityTolerance = 1000;

bool statesOtherThan(ByteSpan chunk, std::span<const int> values, int tolerance) {
  for (size_t i = 0; i < std::min(values.size(), chunk.size() / 4); ++i) {
    if (std::abs(int64_t(loadInteger(chunk, 4 * i, 4, ByteOrder::Big)) - values[i]) > tolerance) return true;
  }
  return false;
}

/// By its description, which is ASCII in version 2 and UTF-16 in version 4.
bool isSrgbProfile(ByteSpan profile) {
  using namespace std::string_view_literals;
  const auto says = [&](std::string_view word) {
    return asText(profile).find(word) != std::string_view::npos;
  };
  return says("sRGB") || says("s\0R\0G\0B"sv);
}

}  // namespace

bool isOrdinaryColour(int primaries, int transfer) {
  constexpr std::array kTransfers = {1, 2, 6, 13, 14, 15};
  return (primaries == 1 || primaries == 2) && std::ranges::count(kTransfers, transfer) != 0;
}

std::string_view lostColourSpace(const Metadata& metadata, const ImageFormat& format) {
  constexpr std::array<std::string_view, 4> kWithProfiles = {"jpg", "tif", "webp", "bmp"};
  const std::string_view name = nameOf(format);
  if (name == "png" || name == "npy") return {};  // An array is not looked at.
  const ColourTags& tags = metadata.colour;
  if (!metadata.icc.empty() && std::ranges::count(kWithProfiles, name) != 0) return {};
  // In PNG's order of precedence.
  if (tags.codePoints.size() == 4) {
    const bool fullRange = tags.codePoints[3] != 0;
    return fullRange && isOrdinaryColour(tags.codePoints[0], tags.codePoints[1]) ? "" : "colour space (cICP)";
  }
  if (!metadata.icc.empty()) return isSrgbProfile(metadata.icc) ? "" : "ICC profile";
  if (!tags.srgb.empty()) return {};
  if (statesOtherThan(tags.gamma, kSrgbGamma, kGammaTolerance)) return "gamma (gAMA)";
  if (statesOtherThan(tags.chromaticities, kSrgbChromaticities, kChromaticityTolerance))
    return "primaries (cHRM)";
  return {};
}

}  // namespace warpix
