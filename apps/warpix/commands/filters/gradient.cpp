#include "commands/commands.hpp"
#include "commands/filters/filter_flags.hpp"

namespace warpix {
namespace {

struct GradientStep : Step {
  using enum GradientComponent;
  Flag<GradientComponent> component =
      flags.choice<GradientComponent>("--component", "all is dx, dy and, in a volume, dz on the last axis",
                                      {{"all", All}, {"x", X}, {"y", Y}, {"z", Z}});
  Flag<bool> perChannel = perChannelToggle(flags);
  VolumeFlags grid{flags};
  DerivativeFlags derivative{flags};

  void build(Pipeline& pipeline) const override {
    const GradientOptions filter{*component, grid.spacing()};
    if (filter.component == GradientComponent::Z && !*grid.volume)
      throw UsageError("--component z needs --volume");
    derivative.add(*this, pipeline, filter, {.perChannel = *perChannel, .volume = *grid.volume}, "npy");
  }
};

}  // namespace

Command gradientCommand() {
  return {
      .name = "gradient",
      .summary = "Differentiate images or volumes, as numpy.gradient does",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix gradient heights.tif -o slopes.npy",
                   "warpix gradient --volume --spacing 0.2,0.2,1.5 --component z stack.tif -o dz.tif"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<GradientStep>,
  };
}

}  // namespace warpix
