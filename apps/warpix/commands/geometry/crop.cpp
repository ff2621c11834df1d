#include <algorithm>
#include <cmath>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"

namespace warpix {
namespace {

Canvas parseBox(const FlagBase& flag) {
  const std::vector<double> box = parseNumbers(flag, 4, 4);
  const auto usable = [](double value) { return value == std::floor(value) && std::abs(value) <= kMaxSide; };
  if (!std::all_of(box.begin(), box.end(), usable) || box[2] < 1 || box[3] < 1)
    flag.reject("X,Y,W,H in whole pixels, with W and H of at least 1");
  return {{int(box[2]), int(box[3])}, Matrix3::shift(0 - box[0], 0 - box[1])};
}

struct CropStep : Step {
  Flag<Canvas> box = flags.value("--box X,Y,W,H",
                                 "The top-left pixel and the size; it may reach outside the image", parseBox);
  MaskFlag mask{flags};
  BorderFlags borders{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const Canvas canvas = *box;
    WarpOptions options = borders.options();
    options.matrix = canvas.matrix;
    options.size = canvas.size;
    mask.applyTo(pipeline);
    pipeline.add(std::make_unique<Warp>(options));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command cropCommand() {
  return {
      .name = "crop",
      .summary = "Cut out a box, or pad images",
      .usage = "--box X,Y,W,H INPUT... [-o OUTPUT]",
      .examples = {"warpix crop --box 100,50,640,480 frames/ -o cropped/",
                   "warpix crop --box -16,-16,672,512 --border reflect photo.png -o padded.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<CropStep>,
  };
}

}  // namespace warpix
