#include <algorithm>

#include "commands/commands.hpp"
#include "commands/common/warp_step.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

Canvas canvasOfBox(const Arguments& arguments) {
  const std::vector<double> box = arguments.numbers("--box", 4, 4);
  const auto usable = [](double value) { return value == std::floor(value) && std::abs(value) <= kMaxSide; };
  if (!std::all_of(box.begin(), box.end(), usable) || box[2] < 1 || box[3] < 1)
    arguments.reject("--box", "X,Y,W,H in whole pixels, with W and H of at least 1");
  return {{int(box[2]), int(box[3])}, Matrix3::shift(0 - box[0], 0 - box[1])};
}

int runCrop(Invocation& call) {
  const Canvas canvas = canvasOfBox(call.arguments);
  const WarpStep step(call.arguments);
  const auto planPage = [&](const ImageShape& page) { return step.plan(page, canvas); };
  return runImageStep(call, {.plan = planPage});
}

}  // namespace

Command cropCommand() {
  const Options own = {
      {"--box", "X,Y,W,H", "The top-left pixel and the size; it may reach outside the image"},
      maskOption(),
  };
  return {
      .name = "crop",
      .summary = "Cut out a box, or pad images",
      .usage = "--box X,Y,W,H INPUT... [-o OUTPUT]",
      .options = own + borderOptions() + imageOutputOptions(),
      .examples = {"warpix crop --box 100,50,640,480 frames/ -o cropped/",
                   "warpix crop --box -16,-16,672,512 --border reflect photo.png -o padded.png"},
      .run = runCrop,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
