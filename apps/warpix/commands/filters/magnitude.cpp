#include "commands/commands.hpp"
#include "commands/common/derivative_job.hpp"

namespace warpix {
namespace {

int runMagnitude(Invocation& call) {
  call.arguments.exclude("--field", "--spacing");
  const bool field = call.arguments.has("--field");
  const bool volume = call.arguments.has("--volume");
  const Spacing spacing = spacingOf(call.arguments);
  const auto range = [&](SampleType type) {
    return Interval{0, field ? whiteOf(type) : gradientRange({.spacing = spacing}, volume, type).high};
  };
  const auto apply = [&](Stream& stream, const Slice& slice, FilteredChannels,
                         const std::optional<Picture>& picture) {
    return field ? fieldLength(stream, *slice.page, picture)
                 : gradientMagnitude(stream, slice, spacing, picture);
  };
  return runDerivativeJob(call, {.readsVectors = field, .defaultRange = range, .apply = apply});
}

}  // namespace

Command magnitudeCommand() {
  const Options own = {{"--field", "", "The input's 2 or 3 channels already are a vector: give its length"}};
  return {
      .name = "magnitude",
      .summary = "Measure the length of the gradient, or of a vector field",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + volumeOptions() + derivativeOutputOptions(),
      .examples = {"warpix magnitude photo.jpg -o edges.png",
                   "warpix magnitude --volume --spacing 0.5,0.5,2 ct.tif -o edges.tif",
                   "warpix magnitude --field flow.npy --range auto -o speed.png"},
      .run = runMagnitude,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
