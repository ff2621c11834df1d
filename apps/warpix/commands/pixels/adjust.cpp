#include <algorithm>
#include <cfloat>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "core/text.hpp"
#include "formats/data/kernel_file.hpp"
#include "io/text_file.hpp"
#include "visualize/colour_maps.hpp"

namespace warpix {
namespace {

AdjustOptions::Range parseStretch(const FlagBase& flag) {
  const std::vector<std::string_view> ends = split(flag.text(), ':');
  const bool percent = ends.front().ends_with('%');
  const auto valueOf = [&](std::string_view end) {
    return end.ends_with('%') == percent
               ? parseNumber(end.substr(0, end.size() - (percent ? 1 : 0))).value_or(NAN)
               : NAN;
  };
  const double low = valueOf(ends.front()), high = valueOf(ends.back());
  const bool within =
      percent ? low >= 0 && high <= 100 : low >= -FLT_MAX && high <= FLT_MAX && high - low <= FLT_MAX;
  if (ends.size() != 2 || !within || high - low < kNarrowestRange)
    flag.reject("LO:HI in the image's own units, or percentiles such as 1%:99%, with LO below HI");
  return {{low, high}, percent};
}

auto factorFrom(double least) {
  return [least](const FlagBase& flag) {
    constexpr double kMost = 1e6;
    const UniformRange factor = parseRange(flag);
    if (factor.low < least || factor.high > kMost)
      flag.reject(fmt::format("a number from {} to {}, or LO:HI", least, kMost));
    return factor;
  };
}

LookUpTable readLookUpTable(const std::string& path, std::optional<SampleType> depth) {
  return withErrorPrefix<UsageError>("--lut " + path + ": ", [&] {
    const WeightTable table = readKernelFile(openFileOrStdin(path));
    return LookUpTable::of(table.weights, table.width, depth);
  });
}

struct AdjustStep : Step {
  Flag<AdjustOptions::Range> range = flags.value(
      "--range LO:HI|P%:P%", "Stretch these values or percentiles to black and white", parseStretch);
  Flag<UniformRange> brightness =
      flags.value("--brightness F|LO:HI", "0 is black, and 2 twice as bright", factorFrom(0), "1");
  Flag<UniformRange> contrast =
      flags.value("--contrast F|LO:HI", "0 is the image's mean grey", factorFrom(0), "1");
  Flag<UniformRange> saturation = flags.value("--saturation F|LO:HI", "0 is grey", factorFrom(0), "1");
  Flag<UniformRange> gamma =
      flags.value("--gamma G|LO:HI", "Raise to 1/G, so that above 1 brightens", factorFrom(0.001), "1");
  Flag<bool> invert = flags.toggle("--invert", "Swap black and white");
  Flag<std::string> lut =
      flags.file("--lut FILE", "A table or NPY with a row for each level, and one or three columns");
  using enum ColourMap;
  Flag<ColourMap> colourMap =
      flags.choice<ColourMap>("--colormap", "Show luma in 8-bit colour; coolwarm diverges",
                              {{"viridis", Viridis},
                               {"magma", Magma},
                               {"inferno", Inferno},
                               {"plasma", Plasma},
                               {"cividis", Cividis},
                               {"turbo", Turbo},
                               {"coolwarm", Coolwarm}},
                              false);
  Flag<uint64_t> seed =
      flags.value("--seed N", "With an input's name and its copy, decides what is drawn from each LO:HI",
                  wholeNumber(0, INT64_MAX), "0");
  Flag<int> copies = flags.value("--copies N", "Write a_0.jpg, a_1.jpg, ..., each with draws of its own",
                                 wholeNumber(1, kMaxCopies));
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const std::initializer_list<const FlagBase*> changes = {&range, &brightness, &contrast, &saturation,
                                                            &gamma, &invert,     &lut,      &colourMap};
    if (std::ranges::none_of(changes, &FlagBase::given))
      throw UsageError("give at least one change, such as --range, --gamma or --colormap");
    exclude(lut, colourMap);
    const auto isDrawn = [](UniformRange factor) { return factor.low < factor.high; };
    const bool draws = std::ranges::any_of(std::array{*brightness, *contrast, *saturation, *gamma}, isDrawn);
    seed.needs(draws, kNothingIsDrawn);
    std::optional<LookUpTable> table;
    if (lut.given()) table = readLookUpTable(*lut, images.depth.get());
    if (colourMap.given()) table = tableOf(*colourMap);
    pipeline.add(std::make_unique<Adjust>(AdjustOptions{
        range.get(), *brightness, *contrast, *saturation, *gamma, *invert, std::move(table),
        images.depth.get(), *seed, draws ? pipeline.draws[Draw::Colour]++ : 0, copies.get().value_or(0)}));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command adjustCommand() {
  return {
      .name = "adjust",
      .summary = "Stretch, brighten, invert or colour images, or apply a look-up table",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix adjust --range 0.5%:99.5% --depth 8 frame16.tif -o frame.png",
                   "warpix adjust --range 0%:100% --colormap turbo depth16.png -o depth.png",
                   "warpix adjust --brightness 0.6:1.4 --contrast 0.6:1.4 --saturation 0.6:1.4 --copies 4 "
                   "photos/ -o jittered/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<AdjustStep>,
  };
}

}  // namespace warpix
