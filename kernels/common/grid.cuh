// Covering an image with blocks. The grid is one-dimensional because gridDim.y ends at 65,535.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

struct TileGrid {
  int tileWidth;
  int tileHeight;
  unsigned columns;
  unsigned blocks;

  TileGrid(const ImageShape& shape, int width, int height)
      : tileWidth(width),
        tileHeight(height),
        columns(divideRoundingUp<unsigned>(shape.width, width)),
        blocks(columns * divideRoundingUp<unsigned>(shape.height, height)) {}

  /// The top-left pixel of the calling block's tile.
  __device__ int2 origin() const {
    return {int(blockIdx.x % columns) * tileWidth, int(blockIdx.x / columns) * tileHeight};
  }
};

}  // namespace warpix
