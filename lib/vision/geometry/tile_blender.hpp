// Putting tiles together into one image, on the host.
#pragma once

#include <deque>

#include "core/image.hpp"
#include "core/thread_pool.hpp"

namespace warpix {

/// Where tiles overlap, each is weighted by the distance to its own edges, so tiles that agree give exactly
/// their samples. Colour is also weighted by alpha, and NaN and no-data take no weight. Labels come from the
/// tile whose centre is nearest. What no tile covers is 0, or no-data.
///
/// Besides the image, it holds only the tiles that reach below the top of the latest.
class TileBlender {
 public:
  TileBlender(const ImageShape& shape, ThreadPool& threads) : image_(shape), threads_(threads) {}

  const ImageShape& shape() const { return image_.shape(); }
  /// The tile has the image's channels and depth, and may reach outside it. `top` must never decrease.
  void add(Image tile, int left, int top);
  /// Call it once, after the last tile.
  Image finish();
  /// After finish().
  uint64_t uncoveredPixels() const { return uncovered_; }

 private:
  struct Placed {
    Image image;
    int left;
    int top;
  };

  void finishRowsAbove(int end);
  /// Calls `visit(tile, x, y, column)` for each pixel of a tile that lies on this row of the image.
  template <class Visit>
  void forTilePixels(int row, const Visit& visit) const;
  /// Each pixel from the tile whose centre is nearest. Gives the number that no tile covers.
  uint64_t copyNearest(int row);
  template <class T>
  void blend(int row);

  Image image_;
  ThreadPool& threads_;
  std::deque<Placed> tiles_;
  int finishedRows_ = 0;
  uint64_t uncovered_ = 0;
};

}  // namespace warpix
