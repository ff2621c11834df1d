#include "commands/output_flags.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/sinks/image_sink.hpp"

namespace warpix {

Colour parseBackground(const FlagBase& flag) {
  Colour colour = parseColour(flag.text()).value_or(Colour());
  const size_t count = colour.values.size();
  const auto isNan = [](long double value) { return std::isnan(value); };
  if ((count != 1 && count != 3) || colour.transparent || std::ranges::any_of(colour.values, isNan))
    flag.reject("one value or three, white, black or #rrggbb");
  return colour;
}

void ImageOutputFlags::finishStep(const Step& step, Pipeline& pipeline) const {
  if (pipeline.settings.read.kind == ChannelKind::Labels && (depth.given() || channels.given()))
    throw UsageError("--mask and {} cannot be used together", depth.given() ? "--depth" : "--channels");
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
