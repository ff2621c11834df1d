#include "vision/pixels/threshold.hpp"

#include <cfloat>

#include "commands/commands.hpp"
#include "commands/output_flags.hpp"

namespace warpix {
namespace {

int parseWindow(const FlagBase& flag) {
  const int64_t window = wholeNumber(3, Threshold::Sauvola::kMaxWindow)(flag);
  if (window % 2 == 0) flag.reject("an odd number, so that the window has a centre");
  return int(window);
}

struct ThresholdStep : Step {
  Flag<double> value = flags.value("--value T", "White where luma is above this, in the image's own units",
                                   number(-FLT_MAX, FLT_MAX));
  Flag<bool> otsu = flags.toggle("--otsu", "Find the threshold that best parts dark from light");
  Flag<int> sauvola = flags.value("--sauvola WINDOW",
                                  "A threshold for each pixel, from a window of this odd side", parseWindow);
  Flag<double> k =
      flags.value("--k K", "How far below the window's mean Sauvola's threshold lies", number(-1, 1), "0.2");
  Flag<bool> invert = flags.toggle("--invert", "White where luma is not above the threshold");
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    requireOneOf({&value, &otsu, &sauvola});
    k.needs(sauvola.given(), "without --sauvola");
    Threshold::Method method = Threshold::Otsu();
    if (value.given()) method = *value;
    if (sauvola.given()) method = Threshold::Sauvola{*sauvola, *k};
    images.flattenInput(pipeline);
    pipeline.add(std::make_unique<Threshold>(method, *invert));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command thresholdCommand() {
  return {
      .name = "threshold",
      .summary = "Make images black and white",
      .usage = "--value T|--otsu|--sauvola WINDOW INPUT... [-o OUTPUT]",
      .examples = {"warpix threshold --otsu cells/ -f png --json -o binary/",
                   "warpix threshold --sauvola 51 page.jpg -o page.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<ThresholdStep>,
  };
}

}  // namespace warpix
