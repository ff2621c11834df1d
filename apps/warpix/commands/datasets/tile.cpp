#include "vision/geometry/tile.hpp"

#include <algorithm>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"

namespace warpix {
namespace {

struct TileStep : Step {
  Flag<Size> size = flags.value("--size WxH", "The size of each tile", parseSize);
  Flag<int> overlap =
      flags.value("--overlap PIXELS", "What neighbouring tiles share", wholeNumber(0, kMaxSide), "0");
  using enum TileEdge;
  Flag<TileEdge> edge = flags.choice<TileEdge>(
      "--edge", "Move a tile that reaches past the image back inside, pad it, or leave it out",
      {{"shift", Shift}, {"pad", Pad}, {"drop", Drop}});
  MaskFlag mask{flags};
  BorderFlags borders{flags};
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    const TileOptions options{*size, *overlap, *edge};
    if (options.overlap >= std::min(options.size.width, options.size.height))
      overlap.reject("fewer pixels than a side of --size");
    borders.needs(options.edge != Drop, "with --edge drop");
    mask.applyTo(pipeline);
    pipeline.add(std::make_unique<Tiling>(options.edge == Drop ? WarpOptions() : borders.options(), options));
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command tileCommand() {
  return {
      .name = "tile",
      .summary = "Cut large images into tiles, named a_X_Y after their top-left pixel",
      .usage = "--size WxH INPUT... [-o dir/]",
      .examples = {"warpix tile --size 128x128 --overlap 16 aerial/ -o tiles/ --json > tiles.jsonl",
                   "warpix tile --size 256x256 --edge pad --fill 255 slide.png -o patches/"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<TileStep>,
  };
}

}  // namespace warpix
