#include "vision/registration/simulated_views.hpp"

#include <algorithm>
#include <cmath>

#include "vision/features/features.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr double kSimulatedTilt = 2;
constexpr int kTiltDirections = 4;
constexpr size_t kFeaturesPerTilt = 1000;
constexpr double kMostTiltedPixels = 350000;
/// The usual deviation of the stretched pixels from middle grey, where white is 1 above it.
constexpr float kStretchedContrast = 0.35F;
/// A region with less than this share of the usual energy is not raised further, since it is mostly noise.
constexpr float kFaintestEnergy = 0.1F;
constexpr float kMiddleGrey = 32768;

/// The mean over about a tenth of the plane's length.
Plane regionalMeanOf(const Plane& plane) {
  if (std::max(plane.width(), plane.height()) <= 40) return plane.smoothed();
  return regionalMeanOf(plane.smoothed().decimated()).doubled(plane.size());
}

/// In 16 bits, on the stream's device.
Image stretchedImage(Stream& stream, const Plane& luma) {
  const Plane even = luma - regionalMeanOf(luma);
  const Plane energy = regionalMeanOf(even * even);
  const float faintest = kFaintestEnergy * energy.quantile(0.5) + 1e-8F;
  Image image({luma.width(), luma.height(), 1, SampleType::U16});
  for (int y = 0; y < luma.height(); ++y) {
    for (int x = 0; x < luma.width(); ++x) {
      // Bright spots are bent towards white, and keep their peaks.
      const float value = even[y][x] * kStretchedContrast / std::sqrt(energy[y][x] + faintest);
      image.row<uint16_t>(y)[x] =
          uint16_t(kMiddleGrey + (kMiddleGrey - 1) * value / std::sqrt(1 + value * value));
    }
  }
  return stream.toDevice(std::move(image));
}

Features siftOf(Stream& stream, const Image& grey, size_t count, const Matrix3& toImage) {
  Features features = findFeatures(stream, grey, {.maxCount = count, .stretches = false});
  for (Keypoint& keypoint : features.keypoints) {
    const Point point = toImage.apply({keypoint.x, keypoint.y});
    keypoint.x = float(point.x);
    keypoint.y = float(point.y);
  }
  return features;
}

Matrix3 fromLevel(int level) { return Matrix3::scale(std::ldexp(1.0, level), std::ldexp(1.0, level)); }

}  // namespace

StretchedFeatures::StretchedFeatures(Stream& stream, const Shot& shot) {
  const WorkingLuma& luma = shot.derived<WorkingLuma>(stream);
  features =
      siftOf(stream, stretchedImage(stream, luma.plane), FeatureOptions().maxCount, fromLevel(luma.level));
}

TiltedFeatures::TiltedFeatures(Stream& stream, const Shot& shot) {
  const WorkingLuma& luma = shot.derived<WorkingLuma>(stream);
  const Size size = luma.plane.size();
  // The box around a slanted strip would be far larger than the strip.
  if (std::max(size.width, size.height) > 8 * std::min(size.width, size.height)) return;
  const Image stretched = stretchedImage(stream, luma.plane);
  const double zoom = std::min(1.0, std::sqrt(kMostTiltedPixels / luma.plane.area()));
  views.reserve(kTiltDirections);
  for (int i = 0; i < kTiltDirections; ++i) {
    Matrix3 map =
        Matrix3::scale(zoom / kSimulatedTilt, zoom) * Matrix3::rotation(180.0 * i / kTiltDirections);
    // Turned back until rows are level again, the view wastes least of its box.
    const double length = std::sqrt(map[0] * map[0] + map[3] * map[3]);
    map = Matrix3{{map[0] / length, map[3] / length, 0, -map[3] / length, map[0] / length, 0, 0, 0, 1}} * map;
    const double slant = map[1] * size.height;
    map = Matrix3::shift(std::max(-slant, 0.0), 0) * map;
    const Size box{1 + int(map[0] * size.width + std::fabs(slant)), 1 + int(map[4] * size.height)};
    const Image view = warp(stream, stretched, map, box, {.fill = {kMiddleGrey}, .antialias = true});
    views.push_back(siftOf(stream, view, kFeaturesPerTilt, fromLevel(luma.level) * map.inverse().value()));
  }
}

}  // namespace warpix
