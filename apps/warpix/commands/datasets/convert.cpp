#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"

namespace warpix {
namespace {

struct ConvertStep : Step {
  MaskFlag mask{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    mask.applyTo(pipeline);
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command convertCommand() {
  return {
      .name = "convert",
      .summary = "Change the format, depth, channels or metadata of images",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix convert photo.png -o photo.jpg",
                   "warpix convert -f jpg --depth 8 --background 255 --strip gps photos/ -o clean/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<ConvertStep>,
  };
}

}  // namespace warpix
