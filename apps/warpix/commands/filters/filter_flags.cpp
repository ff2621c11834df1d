#include "commands/filters/filter_flags.hpp"

#include <cfloat>
#include <cmath>

#include "core/text.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "pipeline/sinks/sinks.hpp"

namespace warpix {

Spacing VolumeFlags::spacing() const {
  const std::vector<double> values = *distances;
  if (values.size() == 3 && !*volume) throw UsageError("--spacing has a Z value, which needs --volume");
  Spacing spacing = kUnitSpacing;
  for (size_t axis = 0; axis < values.size(); ++axis) {
    if (values[axis] < kSpacingLimits.low || values[axis] > kSpacingLimits.high)
      distances.reject(fmt::format("distances from {:g} to {:g}", kSpacingLimits.low, kSpacingLimits.high));
    spacing.at(axis) = values[axis];
  }
  return spacing;
}

std::optional<Interval> parsePictureRange(const FlagBase& flag) {
  if (flag.text() == "auto") return std::nullopt;
  const std::vector<std::string_view> ends = split(flag.text(), ':');
  const double low = parseNumber(ends.front()).value_or(NAN);
  const double high = parseNumber(ends.back()).value_or(NAN);
  const bool valid = ends.size() == 2 && low >= -FLT_MAX && high <= FLT_MAX && high - low >= kNarrowestRange;
  if (!valid) flag.reject("auto, or LO:HI with LO below HI");
  return Interval{low, high};
}

void DerivativeFlags::add(const Step& step, Pipeline& pipeline, const Derivative::Filter& filter,
                          DerivativeOptions options, const std::string& defaultFormat) const {
  const Conversion conversion = images.conversion();
  options.range = range.get();
  options.depth = conversion.depth;
  options.channels = conversion.channels;
  const bool takesPicture = !std::holds_alternative<FieldLength>(filter);
  images.background.needs(takesPicture, "with --field");
  if (takesPicture) images.flattenInput(pipeline);
  if (options.volume && !step.isLast) throw UsageError("--volume is only for the last step of a chain");
  if (!options.volume) pipeline.add(std::make_unique<Derivative>(filter, options));
  if (!step.isLast) return;

  ImageOutput output = images.output();
  output.defaultFormat = defaultFormat;
  output.stdoutFormat = defaultFormat.empty() && options.depth != SampleType::F32 ? "pnm" : "npy";
  pipeline.settings.read.volume = output.write.volume = options.volume;
  images.paths.connect(pipeline, options.volume ? volumeSink(output, Derivative(filter, options))
                                                : std::make_unique<ImageSink>(output));
}

}  // namespace warpix
