// The blank surround of a microscope's, an endoscope's or a fundus camera's field of view.
#pragma once

#include <optional>

#include "vision/registration/plane.hpp"
#include "vision/registration/shot.hpp"

namespace warpix {

/// 1 where two smoothed lumas of one size share a flat area that reaches the border, and on its rim, and
/// otherwise 0. Nothing without such an area, or if its rim moves by more than its blur.
std::optional<Plane> fieldStopOf(const Plane& input, const Plane& reference);

/// A look at a thumbnail, which spares most images the search.
struct FieldStopHint {
  FieldStopHint(Stream& stream, const Shot& shot);

  bool likely = false;
};

}  // namespace warpix
