#include "commands/commands.hpp"
#include "commands/common/map_step.hpp"
#include "commands/common/warp_step.hpp"
#include "core/error.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

int runRotate(Invocation& call) {
  if (!call.arguments.has("--angle") && !call.arguments.has("--each"))
    throw UsageError("-a or --angle DEGREES is required, unless --each gives the angles");
  return runMapStep(call, {.canvas = call.arguments.choice<CanvasRule>("--canvas")});
}

}  // namespace

Command rotateCommand() {
  const Options own = {
      {"--angle", "DEGREES", "Counter-clockwise, about the centre; LO:HI draws one", "", "-a"},
      {"--canvas", "fit|same|inner", "Lose nothing, keep the size, or show no border", "fit"},
  };
  return {
      .name = "rotate",
      .summary = "Rotate images by any angle",
      .usage = "-a DEGREES INPUT... [-o OUTPUT]",
      .options = own + dataSetOptions() + samplingOptions() + imageOutputOptions(),
      .examples = {"warpix rotate -a 17 photos/ -o rotated/",
                   "warpix rotate -a -2.5 --canvas inner --interp cubic scan.png -o straight.png",
                   "warpix rotate -a -15:15 --copies 4 images/ -o augmented/ --json > moves.jsonl"},
      .run = runRotate,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
