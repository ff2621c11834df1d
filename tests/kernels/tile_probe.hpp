// A kernel that does nothing but write out what the shared-memory loader loaded.
#pragma once

#include "kernels/common/border.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix::test {

struct TileProbe {
  static constexpr const char* kName = "tile probe";

  ImageView source;
  /// Receives each tile with its halo, side by side as the tiles lie in the source.
  ImageView target;
  int tileWidth;
  int tileHeight;
  int haloX;
  int haloY;
  Border border;
  unsigned block[3];
};

void launch(const TileProbe& probe, CudaStream stream);

}  // namespace warpix::test
