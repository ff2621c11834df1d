#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/partner_files.hpp"

namespace warpix {
namespace {

struct CombineStep : Step {
  using enum CombineOp;
  Flag<CombineOp> op = flags.choice<CombineOp>("--op", "What to do with each input and the other image",
                                               {{"add", Add},
                                                {"subtract", Subtract},
                                                {"difference", Difference},
                                                {"multiply", Multiply},
                                                {"divide", Divide},
                                                {"min", Min},
                                                {"max", Max},
                                                {"blend", Blend},
                                                {"mask", Mask},
                                                {"over", Over}},
                                               false);
  /// A result depends on its own partner alone, which the operation adds to its fingerprint.
  Flag<std::string> with = flags.keepingResults().file(
      "--with IMAGE|dir/", "The other image, or a folder with one for each input, by name");
  Flag<double> weight = flags.value(
      "--weight W", "The other image's share of a blend (default: 0.5), or the opacity for over (default: 1)",
      number(0, 1));
  Flag<Colour> fill = flags.value("--fill V[,V...]",
                                  "For mask, where the other image is 0; also white, black, #rrggbb or "
                                  "transparent (default: the no-data value, or 0)",
                                  parseFill);
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    CombineOptions options{*op, float(weight.get().value_or(*op == Blend ? 0.5 : 1)),
                           fill.get().value_or(Colour()), images.depth.get()};
    weight.needs(*op == Blend || *op == Over, "unless --op is blend or over");
    fill.needs(*op == Mask, "unless --op is mask");
    pipeline.add(std::make_unique<Combine>(std::move(options), partnersAt(*with, pipeline)));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command combineCommand() {
  return {
      .name = "combine",
      .summary = "Add, subtract, multiply, blend, mask or overlay images with another",
      .usage = "--op OP --with IMAGE|dir/ INPUT... [-o OUTPUT]",
      .examples = {"warpix combine --op subtract --with dark.tif lights/ -o calibrated/",
                   "warpix combine --op mask --with masks/ --fill transparent photos/ -f png -o cutouts/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<CombineStep>,
  };
}

}  // namespace warpix
