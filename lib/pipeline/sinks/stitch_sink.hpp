// One mosaic from all inputs.
#pragma once

#include "pipeline/sink.hpp"
#include "pipeline/sinks/image_targets.hpp"
#include "vision/filters/operations.hpp"
#include "vision/stitching/blending.hpp"

namespace warpix {

struct StitchOptions {
  MotionModel model = MotionModel::Homography;
  /// The path of the image on whose plane the mosaic lies. It joins the inputs unless it is among them.
  std::optional<std::string> anchor;
  stitching::Blend blend = stitching::Blend::Multiband;
  bool evensExposure = true;
  /// Empty for the default.
  Colour fill;
  Conversion conversion;
};

/// The mosaic is made in a pass of its own, since every record depends on all inputs. The run's pass only
/// reports.
std::unique_ptr<Sink> stitchSink(const StitchOptions& options, const ImageOutput& output);

}  // namespace warpix
