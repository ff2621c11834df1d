#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "vision/geometry/resize_operation.hpp"

namespace warpix {
namespace {

struct ResizeStep : Step {
  Flag<Size> size = flags.value("--size WxH", "Exactly this size", parseSize);
  Flag<int> width = flags.value("--width W", "This width, in proportion", wholeNumber(1, kMaxSide));
  Flag<int> height = flags.value("--height H", "This height, in proportion", wholeNumber(1, kMaxSide));
  Flag<double> scale =
      flags.value("--scale S", "Both sides times this", positiveNumber(kAnyNumber, "a positive number"));
  using enum ResizeFilter;
  Flag<ResizeFilter> filter = flags.choice<ResizeFilter>(
      "--interp", "The filter, which widens as the image shrinks",
      {{"linear", Linear}, {"nearest", Nearest}, {"cubic", Cubic}, {"lanczos", Lanczos}});
  Flag<bool> draft = flags.toggle(
      "--draft", "Let JPEG decode at 1/2, 1/4 or 1/8 of its size, while that is at least twice the result's");
  MaskFlag mask{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    requireOneOf({&size, &width, &height, &scale});
    if (*draft && pipeline.steps != 0)
      throw UsageError("--draft is about decoding, so it is only for the first step of a chain");
    mask.applyTo(pipeline);
    pipeline.add(std::make_unique<Resize>(ResizeOptions{
        .size = size.get().value_or(Size{width.get().value_or(0), height.get().value_or(0)}),
        .scale = scale.get().value_or(1),
        .filter = *filter,
        .draft = *draft,
        .maxPixels = pipeline.settings.read.maxPixels,
    }));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command resizeCommand() {
  return {
      .name = "resize",
      .summary = "Shrink or enlarge images, without aliasing",
      .usage = "--size WxH|--width W|--height H|--scale S INPUT... [-o OUTPUT]",
      .examples = {"warpix resize --width 640 photos/ -o small/",
                   "warpix resize --size 224x224 --interp lanczos photo.jpg -o input.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<ResizeStep>,
  };
}

}  // namespace warpix
