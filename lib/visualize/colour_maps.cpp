#include "visualize/colour_maps.hpp"

#include <array>
#include <numeric>
#include <opencv2/imgproc.hpp>

namespace warpix {
namespace {

constexpr int kMapLevels = 256;

/// CIELAB in polar form: the magnitude, the angle from grey, and the hue. Angles are in radians.
using Msh = std::array<double, 3>;

std::array<double, 3> srgbOf(const Msh& colour) {
  const auto [magnitude, saturation, hue] = colour;
  const auto fromGrey = sinCosDegrees(saturation * 180 / kPi);
  const auto around = sinCosDegrees(hue * 180 / kPi);
  const double chroma = magnitude * fromGrey.sine;
  const double light = (magnitude * fromGrey.cosine + 16) / 116;
  // None of these colours is dark enough for CIELAB's linear part.
  const auto cube = [](double value) { return value * value * value; };
  const double x = 0.9505 * cube(light + chroma * around.cosine / 500);
  const double y = cube(light);
  const double z = 1.089 * cube(light - chroma * around.sine / 200);
  std::array rgb = {3.2406 * x - 1.5372 * y - 0.4986 * z, -0.9689 * x + 1.8758 * y + 0.0415 * z,
                    0.0557 * x - 0.2040 * y + 1.0570 * z};
  for (double& value : rgb)
    value = value <= 0.0031308 ? 12.92 * value : 1.055 * exponential(logarithm(value) / 2.4) - 0.055;
  return rgb;
}

/// Moreland, "Diverging color maps for scientific visualization" (2009): straight lines in Msh from each end
/// to grey, on which the hue turns so that the colour changes evenly.
std::vector<float> coolwarm() {
  constexpr Msh kCool = {80, 1.08, -1.1}, kWarm = {80, 1.08, 0.5};
  constexpr double kGreyMagnitude = 88;
  std::vector<float> values;
  for (int level = 0; level < kMapLevels; ++level) {
    const double place = 2.0 * level / (kMapLevels - 1) - 1;
    const auto [magnitude, saturation, hue] = place < 0 ? kCool : kWarm;
    const double turn = saturation * std::sqrt(kGreyMagnitude * kGreyMagnitude - magnitude * magnitude) /
                        (magnitude * sinCosDegrees(saturation * 180 / kPi).sine);
    const double inwards = 1 - std::fabs(place);
    for (const double share :
         srgbOf({magnitude + (kGreyMagnitude - magnitude) * inwards, saturation * (1 - inwards),
                 hue + std::copysign(turn, place) * inwards}))
      values.push_back(float(255 * share));
  }
  return values;
}

std::vector<float> coloursFromOpenCv(cv::ColormapTypes map) {
  std::vector<uint8_t> levels(kMapLevels);
  std::iota(levels.begin(), levels.end(), 0);
  cv::Mat3b colours;
  cv::applyColorMap(levels, colours, map);
  std::vector<float> values;
  for (const cv::Vec3b& bgr : colours)
    values.insert(values.end(), {float(bgr[2]), float(bgr[1]), float(bgr[0])});
  return values;
}

}  // namespace

LookUpTable tableOf(ColourMap map) {
  const auto table = [](std::vector<float> values) { return LookUpTable{std::move(values), 3, 255, true}; };
  switch (map) {
    case ColourMap::Viridis:
      return table(coloursFromOpenCv(cv::COLORMAP_VIRIDIS));
    case ColourMap::Magma:
      return table(coloursFromOpenCv(cv::COLORMAP_MAGMA));
    case ColourMap::Inferno:
      return table(coloursFromOpenCv(cv::COLORMAP_INFERNO));
    case ColourMap::Plasma:
      return table(coloursFromOpenCv(cv::COLORMAP_PLASMA));
    case ColourMap::Cividis:
      return table(coloursFromOpenCv(cv::COLORMAP_CIVIDIS));
    case ColourMap::Turbo:
      return table(coloursFromOpenCv(cv::COLORMAP_TURBO));
    case ColourMap::Coolwarm:
      break;
  }
  return table(coolwarm());
}

}  // namespace warpix
