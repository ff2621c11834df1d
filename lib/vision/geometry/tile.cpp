#include "vision/geometry/tile.hpp"

#include <algorithm>

#include "formats/data/saved_records.hpp"

namespace warpix {

int Tiling::countAlong(int length, int side) const {
  const int step = side - tile_.overlap;
  if (tile_.edge == TileEdge::Drop) return length < side ? 0 : (length - side) / step + 1;
  return divideRoundingUp(std::max(0, length - side), step) + 1;
}

std::array<int, 2> Tiling::cornerOf(Size image, int number) const {
  const auto start = [&](int place, int length, int side) {
    const int onGrid = place * (side - tile_.overlap);
    return tile_.edge == TileEdge::Shift ? std::min(onGrid, std::max(0, length - side)) : onGrid;
  };
  const int columns = std::max(1, countAlong(image.width, tile_.size.width));
  return {start(number % columns, image.width, tile_.size.width),
          start(number / columns, image.height, tile_.size.height)};
}

std::vector<Copy> Tiling::copiesOf(const Page& page) const {
  const Size image = page.size();
  const auto [width, height] = tile_.size;
  const int64_t count = int64_t(countAlong(image.width, width)) * countAlong(image.height, height);
  if (count == 0)
    throw Error("it is {}x{}, which holds no whole tile of {}x{}; give --edge pad", image.width, image.height,
                width, height);
  if (count > kMaxCopies)
    throw Error("it would make {} tiles, and the most is {}; give a larger --size or less --overlap", count,
                kMaxCopies);
  std::vector<Copy> tiles = numberedCopies(int(count));
  for (Copy& copy : tiles) copy.tile = cornerOf(image, copy.number);
  return tiles;
}

Plan Tiling::plan(const Page& page) const {
  const auto [left, top] = cornerOf(page.size(), page.copy.value());
  return planOnto(page, boxCanvas(left, top, tile_.size));
}

}  // namespace warpix
