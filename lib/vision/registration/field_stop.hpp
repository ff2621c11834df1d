// The blank surround of a microscope's, an endoscope's or a fundus camera's field of view.
#pragma once

#include <optional>

#include "vision/registration/plane.hpp"

namespace warpix {

/// 1 where two smoothed lumas of one size share a flat area that reaches the border, and on its rim, and
/// otherwise 0. Nothing without such an area. The ground around a large object is one too.
std::optional<Plane> fieldStopOf(const Plane& input, const Plane& reference);

}  // namespace warpix
