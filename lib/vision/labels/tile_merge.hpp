// One object from the several that overlapping tiles saw.
#pragma once

#include <span>

#include "core/object_shape.hpp"

namespace warpix {

/// An object as one tile saw it, in the coordinates of the whole image.
struct Sighting {
  size_t tile = 0;
  std::string category;
  double score = 0;
  BoundingBox box;
  /// Whether the box is all its geometry, so that pieces of it can be put together.
  bool isPlainBox = false;
  bool kept = true;
};

/// Sightings of one category by two tiles are of one object if, within the tiles' overlap, more than half of
/// the smaller box lies in the other. The pairs of the highest IoU are taken first, and no object has two
/// sightings by one tile. Of those whose tile holds the whole object, the one of the highest score is kept.
/// If there is none, a plain box grows around all its pieces, and other pieces stay unless another covers
/// them.
void mergeSightings(std::span<Sighting> sightings, const std::vector<BoundingBox>& tiles);

}  // namespace warpix
