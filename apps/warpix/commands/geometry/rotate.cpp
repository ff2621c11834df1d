#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"

namespace warpix {
namespace {

struct RotateStep : Step {
  Flag<UniformRange> angle =
      flags.value("-a --angle DEGREES", "Counter-clockwise, about the centre; LO:HI draws one", parseRange);
  using enum CanvasRule;
  Flag<CanvasRule> canvas =
      flags.choice<CanvasRule>("--canvas", "Lose nothing, keep the size, or show no border",
                               {{"fit", Fit}, {"same", Same}, {"inner", Inner}});
  AugmentationFlags augmentation{flags};
  SamplingFlags sampling{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    if (!angle.given() && !augmentation.each.given())
      throw UsageError("-a or --angle DEGREES is required, unless --each gives the angles");
    WarpOptions options = sampling.options();
    options.parts.angle = angle.get().value_or(UniformRange());
    options.canvas = *canvas;
    augmentation.addWarp(pipeline, sampling, options, {&angle}, canvas.given());
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command rotateCommand() {
  return {
      .name = "rotate",
      .summary = "Rotate images by any angle",
      .usage = "-a DEGREES INPUT... [-o OUTPUT]",
      .examples = {"warpix rotate -a 17 photos/ -o rotated/",
                   "warpix rotate -a -2.5 --canvas inner --interp cubic scan.png -o straight.png",
                   "warpix rotate -a -15:15 --copies 4 images/ -o augmented/ --json > moves.jsonl"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<RotateStep>,
  };
}

}  // namespace warpix
