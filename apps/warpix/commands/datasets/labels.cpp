#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct LabelsStep : Step {
  Flag<std::string> each = flags.file("--each FILE|-", "The records of the run that moved the images");
  Flag<bool> invert = flags.toggle("--invert", "Move labels from the results back onto the originals");
  PathFlags paths{flags.in(Scope::Chain), "A folder with one file per input and copy, or one file"};

  void build(Pipeline& pipeline) const override {
    const Destination destination(*paths.output);
    if (destination.isStdout()) paths.output.reject("a folder or a file");
    EachRecords records(*each, *invert);
    if (records.columns() != std::vector<std::string>{"matrix"})
      throw UsageError("--each: labels need each image's matrix; give the records that --json prints");
    paths.connect(pipeline, labelSink(destination, std::move(records)));
  }
};

}  // namespace

Command labelsCommand() {
  return {
      .name = "labels",
      .summary = "Move YOLO boxes and polygons, and CSV points, as their images moved",
      .usage = "--each RECORDS INPUT... -o dir/",
      .examples = {"warpix labels --each moves.jsonl labels/ -o augmented/labels/",
                   "warpix labels --each moves.jsonl --invert predictions/ -o on-originals/"},
      .makeStep = stepOf<LabelsStep>,
  };
}

}  // namespace warpix
