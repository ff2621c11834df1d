// What the commands that warp have in common.
#pragma once

#include "commands/framework/arguments.hpp"
#include "commands/framework/image_task.hpp"
#include "vision/canvas.hpp"
#include "vision/warp.hpp"

namespace warpix {

/// --border and --fill.
Options borderOptions();
/// --interp and --antialias, and those.
Options samplingOptions();

class WarpStep {
 public:
  /// Reads samplingOptions(), or borderOptions() if the command has only those.
  explicit WarpStep(const Arguments& arguments);

  Interpolation interpolation() const { return sampling_.interpolation; }

  /// Warps a page of this shape onto the canvas.
  PagePlan plan(const ImageShape& page, const Canvas& canvas) const;

 private:
  Sampling sampling_;
  std::vector<double> fill_;
};

}  // namespace warpix
