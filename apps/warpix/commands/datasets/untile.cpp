#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/sinks/data_set_sinks.hpp"

namespace warpix {
namespace {

struct UntileStep : Step {
  Flag<std::string> each = flags.file("--each FILE|-", "The records of the run that cut the tiles");
  MaskFlag mask{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    mask.applyTo(pipeline);
    images.finishStep(*this, pipeline);
    // The executor shares out and resumes single inputs, and an image needs all its tiles.
    pipeline.settings.resume = false;
    pipeline.sink = untileSink(images.output(), *each, std::exchange(pipeline.settings.shard, {}));
  }
};

}  // namespace

Command untileCommand() {
  return {
      .name = "untile",
      .summary = "Put tiles, or a model's results for them, back together",
      .usage = "--each RECORDS INPUT... [-o OUTPUT]",
      .examples = {"warpix untile --each tiles.jsonl tiles/ -o whole/",
                   "warpix untile --each tiles.jsonl --mask tiles/ -f png -o whole-masks/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<UntileStep>,
  };
}

}  // namespace warpix
