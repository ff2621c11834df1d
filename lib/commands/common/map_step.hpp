// What rotate and transform share: finding each input's map and canvas, for one result or several copies.
#pragma once

#include "commands/command.hpp"

namespace warpix {

/// --seed, --copies, --each and --mask.
Options dataSetOptions();

enum class CanvasRule { Fit, Same, Inner };

struct MapRequest {
  /// It yields to the canvas of a record unless --canvas is given.
  CanvasRule canvas = CanvasRule::Same;
  /// In place of the input's size, under CanvasRule::Same.
  std::optional<Size> size;
  /// One for all inputs, in place of the parts of a map and of --each.
  std::optional<Matrix3> matrix;
};

/// Reads dataSetOptions(), samplingOptions(), --invert and kPartFlags, and runs the step. Gives the exit
/// code.
int runMapStep(Invocation& call, const MapRequest& request);

}  // namespace warpix
