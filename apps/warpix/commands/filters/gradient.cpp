#include "commands/commands.hpp"
#include "commands/common/derivative_job.hpp"
#include "core/error.hpp"

namespace warpix {
namespace {

int runGradient(Invocation& call) {
  const bool volume = call.arguments.has("--volume");
  const auto component = call.arguments.choice<GradientComponent>("--component");
  const Spacing spacing = spacingOf(call.arguments);
  if (component == GradientComponent::Z && !volume) throw UsageError("--component z needs --volume");
  const auto range = [&](SampleType type) { return gradientRange({component, spacing}, volume, type); };
  const auto apply = [&](Stream& stream, const Slice& slice, FilteredChannels channels,
                         const std::optional<Picture>& picture) {
    return gradient(stream, slice, {component, spacing, channels}, picture);
  };
  const int axes = volume ? 3 : 2;
  return runDerivativeJob(call, {.components = component == GradientComponent::All ? axes : 1,
                                 .defaultFormat = "npy",
                                 .defaultRange = range,
                                 .apply = apply});
}

}  // namespace

Command gradientCommand() {
  const Options own = {
      {"--component", "all|x|y|z", "all is dx, dy and, in a volume, dz on the last axis", "all"},
      perChannelOption(),
  };
  return {
      .name = "gradient",
      .summary = "Differentiate images or volumes, as numpy.gradient does",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + volumeOptions() + derivativeOutputOptions(),
      .examples = {"warpix gradient heights.tif -o slopes.npy",
                   "warpix gradient --volume --spacing 0.2,0.2,1.5 --component z stack.tif -o dz.tif"},
      .run = runGradient,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
