#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct StackStep : Step {
  using enum StackOperation;
  Flag<StackOperation> operation = flags.choice<StackOperation>("--op", "How the frames are combined",
                                                                {{"mean", Mean},
                                                                 {"max", Max},
                                                                 {"min", Min},
                                                                 {"median", Median},
                                                                 {"sigma-clip", SigmaClip},
                                                                 {"focus", Focus},
                                                                 {"exposure", Exposure}});
  Flag<double> sigmas =
      flags.value("--sigma K", "sigma-clip drops samples this many deviations from their median",
                  positiveNumber(1000, "a number above 0, up to 1000"), "3");
  Flag<bool> skipEmpty = flags.toggle(
      "--skip-empty", "Leave out transparent and NaN samples, as sigma-clip, focus and exposure always do");
  ImageOutputFlags images{
      flags, flags.in(Scope::Chain), {flags.in(Scope::Chain), "The one image (default: stdout)", "FILE"}};

  void build(Pipeline& pipeline) const override {
    if (Destination(images.paths.output.get()).isFolder())
      images.paths.output.reject("the name of one image, such as stack.png");
    sigmas.needs(*operation == SigmaClip, "unless --op is sigma-clip");
    images.paths.connect(pipeline,
                         stackSink({*operation, *skipEmpty, *sigmas}, images.output(), images.conversion()));
  }
};

}  // namespace

Command stackCommand() {
  return {
      .name = "stack",
      .summary = "Combine all inputs into one: mean, median, focus stack, exposure fusion",
      .usage = "INPUT... [-o FILE]",
      .examples = {"warpix stack aligned/ --depth 16 -o denoised.png",
                   "warpix stack --op median frames/ -o background.png",
                   "warpix stack --op max night/ -o star-trails.jpg",
                   "warpix stack --op focus aligned/ -o sharp.png"},
      .makeStep = stepOf<StackStep>,
  };
}

}  // namespace warpix
