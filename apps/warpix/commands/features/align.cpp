#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {
namespace {

struct AlignStep : Step {
  RegistrationFlags registration{flags};
  Flag<bool> crop = flags.toggle("--crop", "Trim all results to the area that they share");
  SamplingFlags sampling{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const AlignOptions options{registration.options(), sampling.options(), images.conversion(), *crop};
    registration.inlierMask.needs(pipeline.settings.json, "without records; give --json");
    std::unique_ptr<Reference> reference =
        registration.reference.read(FeatureSources::FeatureFiles, pipeline.settings);
    images.paths.connect(pipeline, alignSink(images.output(), std::move(reference), options));
  }
};

}  // namespace

Command alignCommand() {
  return {
      .name = "align",
      .summary = "Warp images onto a reference",
      .usage = "-r REFERENCE INPUT... [-o OUTPUT]",
      .examples = {"warpix align -r burst/0.jpg burst/ --crop -o aligned/",
                   "warpix align -r form.png scans/ --model similarity --fill 255 --json -o straight/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<AlignStep>,
  };
}

}  // namespace warpix
