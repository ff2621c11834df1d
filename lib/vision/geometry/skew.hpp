// The skew of a scanned page, from projection profiles (Postl 1986).
#pragma once

#include <optional>

#include "device/stream.hpp"

namespace warpix {

/// The turn, counter-clockwise and within 45 degrees, that makes the page's lines level or upright. Nothing
/// if it shows no lines. `pixelAspect` is a pixel's height over its width on paper.
std::optional<double> levellingAngle(Stream& stream, const Image& page, double pixelAspect = 1);

}  // namespace warpix
