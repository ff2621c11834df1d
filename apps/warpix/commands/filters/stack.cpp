#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct StackStep : Step {
  using enum StackOperation;
  Flag<StackOperation> operation =
      flags.choice<StackOperation>("--op", "What becomes of each sample",
                                   {{"mean", Mean}, {"max", Max}, {"min", Min}, {"median", Median}});
  ImageOutputFlags images{
      flags, flags.in(Scope::Chain), {flags.in(Scope::Chain), "The one image (default: stdout)", "FILE"}};

  void build(Pipeline& pipeline) const override {
    if (Destination(images.paths.output.get()).isFolder())
      images.paths.output.reject("the name of one image, such as stack.png");
    images.paths.connect(pipeline, stackSink(*operation, images.output(), images.conversion()));
  }
};

}  // namespace

Command stackCommand() {
  return {
      .name = "stack",
      .summary = "Combine all inputs into their mean, maximum, minimum or median",
      .usage = "INPUT... [-o FILE]",
      .examples = {"warpix stack aligned/ --depth 16 -o denoised.png",
                   "warpix stack --op median frames/ -o background.png",
                   "warpix stack --op max night/ -o star-trails.jpg"},
      .makeStep = stepOf<StackStep>,
  };
}

}  // namespace warpix
