#include "vision/pixels/canny.hpp"

#include "commands/commands.hpp"
#include "commands/output_flags.hpp"

namespace warpix {
namespace {

struct CannyStep : Step {
  Flag<double> low =
      flags.value("--low L", "An edge goes on where the Sobel gradient is above this", number(0));
  Flag<double> high =
      flags.value("--high H", "An edge starts above this; both are in the image's own units", number(0));
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const double least = *low;
    if (least > *high) throw UsageError("--low {} is above --high {}", low.text(), high.text());
    images.flattenInput(pipeline);
    pipeline.add(std::make_unique<Canny>(least, *high));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command cannyCommand() {
  return {
      .name = "canny",
      .summary = "Find thin, connected edges",
      .usage = "--low L --high H INPUT... [-o OUTPUT]",
      .examples = {"warpix canny --low 100 --high 200 photos/ -f png -o edges/",
                   "warpix convolve --gaussian 1.4 photo.jpg then canny --low 30 --high 90 -o edges.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<CannyStep>,
  };
}

}  // namespace warpix
