#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/sinks/stitch_sink.hpp"

namespace warpix {
namespace {

struct StitchStep : Step {
  using enum MotionModel;
  Flag<MotionModel> model = flags.choice<MotionModel>(
      "--model", "The richest kind of map; a simpler one is taken if it fits as well",
      {{"homography", Homography}, {"affine", Affine}, {"similarity", Similarity}, {"shift", Shift}});
  Flag<std::string> anchor =
      flags.file("-r --reference FILE",
                 "The image that keeps its plane, scale and exposure (default: one in the middle)");
  using Blend = stitching::Blend;
  Flag<Blend> blend = flags.choice<Blend>(
      "--blend", "How seams are hidden",
      {{"multiband", Blend::Multiband}, {"feather", Blend::Feather}, {"none", Blend::None}});
  Flag<bool> keepsLevels = flags.toggle("--keep-levels", "Do not even out exposure and vignetting");
  Flag<Colour> fill =
      flags.value("--fill V[,V...]",
                  "What no image covers, in the images' own units, or white, black, #rrggbb or "
                  "transparent (default: transparent where the format allows, or the no-data value, or 0)",
                  parseFill);
  ImageOutputFlags images{
      flags, flags.in(Scope::Chain), {flags.in(Scope::Chain), "The one image (default: stdout)", "FILE"}};

  void build(Pipeline& pipeline) const override {
    if (Destination(images.paths.output.get()).isFolder())
      images.paths.output.reject("the name of one image, such as mosaic.png");
    const StitchOptions options{
        *model, anchor.get(), *blend, !*keepsLevels, fill.get().value_or(Colour()), images.conversion()};
    images.paths.connect(pipeline, stitchSink(options, images.output()));
  }
};

}  // namespace

Command stitchCommand() {
  return {
      .name = "stitch",
      .summary = "Join overlapping photographs, scans or tiles into one mosaic",
      .usage = "INPUT... [-o FILE]",
      .examples = {"warpix stitch photos/ -o panorama.jpg",
                   "warpix stitch --fill 0 tiles/ --json -o slide.tif"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<StitchStep>,
  };
}

}  // namespace warpix
