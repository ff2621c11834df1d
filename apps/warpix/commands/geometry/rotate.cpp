#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "core/text.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct Angle {
  UniformRange degrees;
  bool levels = false;
};

Angle parseAngle(const FlagBase& flag) {
  return lowerCase(flag.text()) == "auto" ? Angle{.levels = true} : Angle{parseRange(flag)};
}

struct RotateStep : Step {
  Flag<Angle> angle = flags.value(
      "-a --angle DEGREES",
      "Counter-clockwise, about the centre; LO:HI draws one, and auto levels a scan's lines", parseAngle);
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
    options.parts.angle = angle.get().value_or(Angle()).degrees;
    options.canvas = *canvas;
    if (angle.get().value_or(Angle()).levels) return level(pipeline, options);
    augmentation.addWarp(pipeline, sampling, options, {&angle}, canvas.given());
    images.finishStep(*this, pipeline);
  }

  void level(Pipeline& pipeline, WarpOptions options) const {
    if (!isLast) throw UsageError("rotate -a auto can only be the last step of a chain");
    if (*augmentation.mask.mask)
      throw UsageError("-a auto finds no lines in a mask; give the scans' records to --each");
    if (augmentation.each.given() || augmentation.copies.given())
      throw UsageError("-a auto cannot be used with --each or --copies");
    augmentation.seed.needs(false, kNothingIsDrawn);
    options.maxPixels = pipeline.settings.read.maxPixels;
    images.paths.connect(pipeline, levelSink(images.output(), options, images.conversion()));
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
                   "warpix rotate -a auto --canvas same --fill white skewed/ -o level/",
                   "warpix rotate -a -15:15 --copies 4 images/ -o augmented/ --json > moves.jsonl"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<RotateStep>,
  };
}

}  // namespace warpix
