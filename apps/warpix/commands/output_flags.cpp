#include "commands/output_flags.hpp"

#include <fmt/format.h>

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

ImageOutput ImageOutputFlags::output() const {
  const auto needsFormat = [&](const FlagBase& flag, std::vector<std::string_view> formats) {
    std::string otherwise = fmt::format("unless the output is {}", fmt::join(formats, " or "));
    const auto suits = [formats = std::move(formats)](const std::string& extension) {
      const ImageFormat* named = findImageFormat(extension);
      return named == nullptr || std::ranges::count(formats, nameOf(*named)) != 0;
    };
    flag.needsOutputs(
        [this, suits](OutputExtensions written) {
          written.erase("tar");
          if (format.given()) return suits(lowerCase(*format));
          return std::ranges::any_of(written, suits);
        },
        std::move(otherwise));
  };
  needsFormat(quality, {"jpg", "webp"});
  needsFormat(subsamples, {"jpg"});
  needsFormat(small, {"png", "tif"});
  return {paths.output.get(),
          format.get(),
          {quality.get(), *subsamples, *small},
          strip.get().value_or(Strip::Nothing)};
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
