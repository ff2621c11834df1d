#include "commands/commands.hpp"
#include "commands/common/warp_step.hpp"
#include "commands/framework/image_job.hpp"

namespace warpix {
namespace {

enum class RotateCanvas { Fit, Same, Inner };

int runRotate(Invocation& call) {
  const Matrix3 rotation = Matrix3::rotation(call.arguments.number("--angle"));
  const auto choice = call.arguments.choice<RotateCanvas>("--canvas");
  const WarpStep step(call.arguments);

  const auto canvasFor = [&](Size input) -> Canvas {
    if (choice == RotateCanvas::Fit) return fittingCanvas(rotation, input, call.settings().read.maxPixels);
    if (choice == RotateCanvas::Same) return {input, aboutCentres(rotation, input, input)};
    // Cubic taps reach one pixel further than linear ones.
    const bool wideTaps = step.interpolation() == Interpolation::Cubic && !copiesPixels(rotation);
    return innerCanvas(rotation, input, wideTaps ? 1 : 0);
  };
  const auto planPage = [&](const ImageShape& page) {
    return step.plan(page, canvasFor({page.width, page.height}));
  };
  return runImageStep(call, {.plan = planPage});
}

}  // namespace

Command rotateCommand() {
  const Options own = {
      {"--angle", "DEGREES", "Counter-clockwise, about the centre", "", "-a"},
      {"--canvas", "fit|same|inner", "Lose nothing, keep the size, or show no border", "fit"},
  };
  return {
      .name = "rotate",
      .summary = "Rotate images by any angle",
      .usage = "-a DEGREES INPUT... [-o OUTPUT]",
      .options = own + samplingOptions() + imageOutputOptions(),
      .examples = {"warpix rotate -a 17 photos/ -o rotated/",
                   "warpix rotate -a -2.5 --canvas inner --interp cubic scan.png -o straight.png"},
      .run = runRotate,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
