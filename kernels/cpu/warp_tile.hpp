// The scalar parts of the CPU warp.
#pragma once

#include "kernels/math/warp.hpp"

namespace warpix {

/// A rectangle of the target.
struct WarpTile {
  int x;
  int y;
  int width;
  int height;
};

void fillTile(const WarpKernel& kernel, const WarpTile& tile);

/// Serves any tile, a pixel at a time.
void warpTileByPixels(const WarpKernel& kernel, const WarpTile& tile);

/// Copies a footprint to `patch`, in rows without padding and with the border applied. It may write up to
/// kBufferSlack bytes more.
void copyFootprint(const WarpKernel& kernel, const Footprint& footprint, uint8_t* patch);

}  // namespace warpix
