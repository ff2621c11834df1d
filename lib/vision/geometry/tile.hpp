// Cutting an image into tiles of one size.
#pragma once

#include "vision/geometry/warp_operation.hpp"

namespace warpix {

/// A tile that would reach past the image is moved back inside, is padded, or is left out. Where the image is
/// smaller than a tile, Shift pads too.
enum class TileEdge { Shift, Pad, Drop };

struct TileOptions {
  Size size;
  /// Less than both sides.
  int overlap = 0;
  TileEdge edge = TileEdge::Shift;
};

/// Its copies are the tiles, row by row.
class Tiling final : public Warp {
 public:
  /// `warp` gives the border.
  Tiling(WarpOptions warp, const TileOptions& tile) : Warp(std::move(warp)), tile_(tile) {}

  Plan plan(const Page& page) const override;
  bool makesCopies() const override { return true; }
  bool cutsTiles() const override { return true; }
  /// None at all, or more than kMaxCopies, is an Error.
  std::vector<Copy> copiesOf(const Page& page) const override;

 private:
  /// Along a side of `length`, for tiles whose side is `side`.
  int countAlong(int length, int side) const;
  std::array<int, 2> cornerOf(Size image, int number) const;

  TileOptions tile_;
};

}  // namespace warpix
