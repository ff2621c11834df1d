#include "commands/commands.hpp"
#include "commands/filters/filter_flags.hpp"

namespace warpix {
namespace {

struct MagnitudeStep : Step {
  Flag<bool> field =
      flags.toggle("--field", "The input's 2 or 3 channels already are a vector: give its length");
  VolumeFlags grid{flags};
  DerivativeFlags derivative{flags};

  void build(Pipeline& pipeline) const override {
    exclude(field, grid.distances);
    const Derivative::Filter filter =
        *field ? Derivative::Filter(FieldLength()) : MagnitudeOptions{grid.spacing()};
    derivative.add(*this, pipeline, filter, {.volume = *grid.volume});
  }
};

}  // namespace

Command magnitudeCommand() {
  return {
      .name = "magnitude",
      .summary = "Measure the length of the gradient, or of a vector field",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix magnitude photo.jpg -o edges.png",
                   "warpix magnitude --volume --spacing 0.5,0.5,2 ct.tif -o edges.tif",
                   "warpix magnitude --field flow.npy --range auto -o speed.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<MagnitudeStep>,
  };
}

}  // namespace warpix
