// What the commands that warp have in common.
#pragma once

#include "commands/flags.hpp"
#include "commands/framework/image_task.hpp"
#include "vision/geometry/polygon.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {

/// --border and --fill.
Options borderOptions();
/// --interp and --antialias, and those.
Options samplingOptions();

/// --mask, for a command that then samples the nearest pixel whatever its other flags say.
Option maskOption();

class WarpStep {
 public:
  /// Reads --mask and samplingOptions(), or borderOptions() if the command has only those.
  explicit WarpStep(const Arguments& arguments);

  /// How many pixels further than linear ones the taps of --interp reach under this map.
  int marginFor(const Matrix3& matrix) const;

  /// Warps a page of this shape onto the canvas. A constant border also covers all outside `visible`.
  PagePlan plan(const ImageShape& page, const Canvas& canvas,
                const std::optional<Polygon>& visible = {}) const;

 private:
  Sampling sampling_;
  bool forLabels_;
  std::vector<double> fill_;
};

}  // namespace warpix
