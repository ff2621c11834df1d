#include "commands/commands.hpp"
#include "commands/features/sequence_flags.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct AlignStep : Step {
  RegistrationFlags registration{flags};
  SequenceFlags frames{flags};
  Flag<bool> keeps = flags.choice<bool>(
      "--on-failure", "keep writes a frame with no model under its neighbour's matrix, or unmoved, and warns",
      {{"fail", false}, {"keep", true}});
  Flag<bool> crop = flags.toggle("--crop", "Trim all results to the area that they share");
  SamplingFlags sampling{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const AlignOptions options{sampling.options(), images.conversion(), *crop};
    registration.inlierMask.needs(pipeline.settings.json, "without records; give --json");
    Alignment alignment = frames.alignment(registration, pipeline.settings);
    alignment.tracking.keeps = *keeps;
    images.paths.connect(pipeline, alignSink(images.output(), alignment, options));
  }
};

}  // namespace

Command alignCommand() {
  return {
      .name = "align",
      .summary = "Warp images onto a reference, or a sequence onto its first frame or a steady path",
      .usage = "-r REFERENCE|--sequence INPUT... [-o OUTPUT]",
      .examples = {"warpix align -r burst/0.jpg burst/ --crop -o aligned/",
                   "warpix align -r form.png scans/ --model similarity --fill 255 --json -o straight/",
                   "warpix align --sequence frames/ -o still/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<AlignStep>,
  };
}

}  // namespace warpix
