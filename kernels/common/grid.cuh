// Covering an image with blocks. The grid is one-dimensional because gridDim.y ends at 65,535.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

struct TileGrid {
  int tileWidth;
  int tileHeight;
  unsigned columns;
  unsigned blocks;

  TileGrid() = default;
  TileGrid(const ImageShape& shape, int width, int height)
      : tileWidth(width),
        tileHeight(height),
        columns(divideRoundingUp<unsigned>(shape.width, width)),
        blocks(columns * divideRoundingUp<unsigned>(shape.height, height)) {}

  /// The top-left pixel of a tile, counted in row order.
  __device__ int2 originOf(unsigned tile) const {
    return {int(tile % columns) * tileWidth, int(tile / columns) * tileHeight};
  }

  /// That of the calling block's tile, in a launch for one image.
  __device__ int2 origin() const { return originOf(blockIdx.x); }
};

}  // namespace warpix
