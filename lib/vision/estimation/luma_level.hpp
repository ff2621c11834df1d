// The images on which patches are compared.
#pragma once

#include "device/per_device_cache.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {

/// Smoothed luma, whose pixel (x, y) is the image's (x, y) * step.
struct LumaLevel {
  Image image;
  double step = 1;

  static LumaLevel of(Stream& stream, const Image& picture, int halvings) {
    LumaLevel level{toLuma(stream, picture, SampleType::F32)};
    if (halvings == 0) level.image = binomialOf(stream, level.image, 1);
    for (int i = 0; i < halvings; ++i) level = level.halved(stream);
    return level;
  }
  LumaLevel halved(Stream& stream) const { return {binomialOf(stream, image, 2), 2 * step}; }
};

/// A level, and the same halved.
struct LumaLevels {
  LumaLevel fine;
  LumaLevel coarse;

  LumaLevels(Stream& stream, const Image& picture, int halvings)
      : fine(LumaLevel::of(stream, picture, halvings)), coarse(fine.halved(stream)) {}
};

/// Those of one picture, by the halvings.
struct LumaLevelCache : PerDeviceCache<int, LumaLevels> {};

}  // namespace warpix
