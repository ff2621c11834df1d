#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "vision/geometry/crop.hpp"
#include "vision/geometry/resize_operation.hpp"

namespace warpix {
namespace {

enum class ResizeFit { Stretch, Inside, Cover, Pad };

struct ResizeStep : Step {
  Flag<Size> size = flags.value("--size WxH", "This size", parseSize);
  using enum ResizeFit;
  Flag<ResizeFit> fit = flags.choice<ResizeFit>(
      "--fit", "For --size: distort, stay within it, crop about the centre, or letterbox",
      {{"stretch", Stretch}, {"inside", Inside}, {"cover", Cover}, {"pad", Pad}});
  Flag<int> width = flags.value("--width W", "This width, in proportion", wholeNumber(1, kMaxSide));
  Flag<int> height = flags.value("--height H", "This height, in proportion", wholeNumber(1, kMaxSide));
  Flag<int> shorter =
      flags.value("--shorter N", "This shorter side, in proportion", wholeNumber(1, kMaxSide));
  Flag<int> longer = flags.value("--longer N", "This longer side, in proportion", wholeNumber(1, kMaxSide));
  Flag<double> scale =
      flags.value("--scale S", "Both sides times this", positiveNumber(kAnyNumber, "a positive number"));
  Flag<bool> noEnlarge = flags.toggle("--no-enlarge", "Never scale up");
  using enum ResizeFilter;
  Flag<ResizeFilter> filter = flags.choice<ResizeFilter>(
      "--interp", "The filter, which widens as the image shrinks",
      {{"linear", Linear}, {"nearest", Nearest}, {"cubic", Cubic}, {"lanczos", Lanczos}});
  Flag<bool> draft = flags.toggle(
      "--draft", "Let JPEG decode at 1/2, 1/4 or 1/8 of its size, while that is at least twice the result's");
  MaskFlag mask{flags};
  BorderFlags borders{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    requireOneOf({&size, &width, &height, &shorter, &longer, &scale});
    if (fit.given() && !size.given()) throw UsageError("--fit needs --size");
    if (*draft && pipeline.steps != 0)
      throw UsageError("--draft is about decoding, so it is only for the first step of a chain");
    mask.applyTo(pipeline, {&filter, &draft});
    borders.needs(*fit == Pad, "without --fit pad");
    ResizeOptions options = sizeOptions();
    options.enlarges = !*noEnlarge;
    options.filter = *filter;
    options.draft = *draft;
    options.maxPixels = pipeline.settings.read.maxPixels;
    pipeline.add(std::make_unique<Resize>(options));
    using enum CropOptions::Rule;
    if (*fit == Cover) pipeline.add(std::make_unique<Crop>(WarpOptions(), CropOptions{CentreWithin, *size}));
    if (*fit == Pad) pipeline.add(std::make_unique<Crop>(borders.options(), CropOptions{Centre, *size}));
    images.finishStep(*this, pipeline);
  }

  ResizeOptions sizeOptions() const {
    if (shorter.given()) return {.size = {*shorter, *shorter}, .rule = SizeRule::Shorter};
    if (longer.given()) return {.size = {*longer, *longer}, .rule = SizeRule::Longer};
    if (*fit != Stretch) return {.size = *size, .rule = *fit == Cover ? SizeRule::Around : SizeRule::Inside};
    return {size.get().value_or(Size{width.get().value_or(0), height.get().value_or(0)}),
            scale.get().value_or(1)};
  }
};

}  // namespace

Command resizeCommand() {
  return {
      .name = "resize",
      .summary = "Shrink or enlarge images, without aliasing",
      .usage = "--size WxH|--width W|--height H|--shorter N|--longer N|--scale S INPUT... [-o OUTPUT]",
      .examples = {"warpix resize --width 640 photos/ -o small/",
                   "warpix resize --size 224x224 --interp lanczos photo.jpg -o input.png",
                   "warpix resize --size 640x640 --fit pad --fill 114 photos/ -o letterboxed/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<ResizeStep>,
  };
}

}  // namespace warpix
