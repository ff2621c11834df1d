#include "commands/output_flags.hpp"

#include "pipeline/sinks/image_sink.hpp"

namespace warpix {

std::vector<double> parseBackground(const FlagBase& flag) {
  std::vector<double> values = parseNumbers(flag, 1, 3);
  if (values.size() == 2) flag.reject("one value or three");
  return values;
}

void ImageOutputFlags::finishStep(const Step& step, Pipeline& pipeline) const {
  if (pipeline.settings.read.kind == ChannelKind::Labels && depth.given())
    throw UsageError("--mask and --depth cannot be used together");
  pipeline.add(std::make_unique<Convert>(conversion()));
  if (step.isLast) paths.connect(pipeline, std::make_unique<ImageSink>(output()));
}

std::string ReportFlags::connect(Pipeline& pipeline, Analysis analysis,
                                 std::optional<std::string> drawings) const {
  auto sink = std::make_unique<ReportSink>(
      ReportOutput{paths.output.get(), format.get(), std::move(drawings)}, std::move(analysis));
  std::string chosen = sink->format();
  paths.connect(pipeline, std::move(sink));
  return chosen;
}

}  // namespace warpix
