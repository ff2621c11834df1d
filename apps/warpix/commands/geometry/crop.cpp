#include <algorithm>
#include <cmath>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "vision/geometry/crop.hpp"

namespace warpix {
namespace {

Canvas parseBox(const FlagBase& flag) {
  const std::vector<double> box = parseNumbers(flag, 4, 4);
  const auto usable = [](double value) { return value == std::floor(value) && std::abs(value) <= kMaxSide; };
  if (!std::all_of(box.begin(), box.end(), usable) || box[2] < 1 || box[3] < 1)
    flag.reject("X,Y,W,H in whole pixels, with W and H of at least 1");
  return boxCanvas(int(box[0]), int(box[1]), {int(box[2]), int(box[3])});
}

UniformRange parseArea(const FlagBase& flag) {
  const UniformRange area = parseRange(flag);
  if (area.low < 0 || area.high <= 0 || area.high > 1) flag.reject("shares from 0 to 1, such as 0.08:1");
  return area;
}

UniformRange parseAspect(const FlagBase& flag) {
  const UniformRange aspect = parseRange(flag);
  if (aspect.low <= 0) flag.reject("positive ratios, such as 0.75:1.333");
  return aspect;
}

struct CropStep : Step {
  Flag<Canvas> box = flags.value("--box X,Y,W,H",
                                 "The top-left pixel and the size; it may reach outside the image", parseBox);
  Flag<Size> size = flags.value("--size WxH", "A box of this size, which pads a smaller image", parseSize);
  using enum CropOptions::Rule;
  Flag<CropOptions::Rule> at = flags.choice<CropOptions::Rule>("--at", "Where the box of --size lies",
                                                               {{"centre", Centre}, {"random", Random}});
  Flag<UniformRange> area = flags.value(
      "--area LO:HI", "A random box with this share of the area, as in RandomResizedCrop", parseArea);
  Flag<UniformRange> aspect =
      flags.value("--aspect LO:HI", "Its width over its height", parseAspect, "0.75:1.333");
  Flag<uint64_t> seed = flags.value("--seed N", "With an input's name and its copy, decides the random box",
                                    wholeNumber(0, INT64_MAX), "0");
  Flag<int> copies = flags.value("--copies N", "Write a_0.jpg, a_1.jpg, ..., each with a box of its own",
                                 wholeNumber(1, kMaxCopies));
  MaskFlag mask{flags};
  BorderFlags borders{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    requireOneOf({&box, &size, &area});
    if (at.given() && !size.given()) throw UsageError("--at needs --size");
    if (aspect.given() && !area.given()) throw UsageError("--aspect needs --area");
    WarpOptions options = area.given() ? WarpOptions() : borders.options();
    options.copies = copies.get().value_or(0);
    borders.needs(!area.given(), "with --area, whose box lies inside the image");
    seed.needs(area.given() || *at == Random, kNothingIsDrawn);
    mask.applyTo(pipeline);
    if (const std::optional<Canvas> canvas = box.get()) {
      options.matrix = canvas->matrix;
      options.size = canvas->size;
      pipeline.add(std::make_unique<Warp>(options));
    } else {
      pipeline.add(std::make_unique<Crop>(options, cropOptions(pipeline)));
    }
    images.finishStep(*this, pipeline);
  }

  CropOptions cropOptions(Pipeline& pipeline) const {
    if (area.given()) return {Area, {}, *area, *aspect, *seed, pipeline.draws[Draw::Area]++};
    if (*at == Centre) return {Centre, *size};
    return {.rule = Random, .size = *size, .seed = *seed, .turn = pipeline.draws[Draw::Place]++};
  }
};

}  // namespace

Command cropCommand() {
  return {
      .name = "crop",
      .summary = "Cut out a given, centred or random box, or pad images",
      .usage = "--box X,Y,W,H|--size WxH|--area LO:HI INPUT... [-o OUTPUT]",
      .examples = {"warpix crop --box 100,50,640,480 frames/ -o cropped/",
                   "warpix crop --box -16,-16,672,512 --border reflect photo.png -o padded.png",
                   "warpix crop --area 0.08:1 --copies 4 photos/ then resize --size 224x224 -o augmented/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<CropStep>,
  };
}

}  // namespace warpix
