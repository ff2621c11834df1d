// What the commands that warp have in common.
#pragma once

#include "commands/framework/arguments.hpp"
#include "commands/framework/image_task.hpp"
#include "vision/canvas.hpp"
#include "vision/warp.hpp"

namespace warpix {

/// --interp, --antialias, --border and --fill.
Options samplingOptions();

class WarpStep {
 public:
  /// Reads samplingOptions().
  explicit WarpStep(const Arguments& arguments);

  Interpolation interpolation() const { return sampling_.interpolation; }

  /// Warps a page of this shape onto the canvas.
  PagePlan plan(const ImageShape& page, const Canvas& canvas) const;

 private:
  Sampling sampling_;
  std::vector<double> fill_;
};

}  // namespace warpix
