// Takes the sensor's hot pixels and the sky's glow off a picture of stars. Images are grey floats on the
// host.
#pragma once

#include <vector>

#include "core/image.hpp"
#include "core/thread_pool.hpp"

namespace warpix {

/// The level and the noise of an image between its stars, measured in tiles as SExtractor does (Bertin and
/// Arnouts 1996). Samples that are not finite do not count.
class Sky {
 public:
  Sky(ThreadPool& threads, const Image& image);

  /// A standard deviation.
  float noiseAt(int x, int y) const { return tileAt(columns_.places[x].tile, rows_.places[y].tile).noise; }

  /// The image less the sky, with hot pixels replaced by their neighbours' mean, and 0 where it is not
  /// finite.
  Image subtractedFrom(ThreadPool& threads, const Image& image) const;

 private:
  struct Tile {
    float level = 0;
    float noise = 0;
  };

  /// Tiles that are spread evenly along one side.
  struct Axis {
    /// A pixel lies in `tile`, and `share` of the way from the centre of tile `before` to that of `after`.
    struct Place {
      int tile, before, after;
      float share;
    };

    explicit Axis(int length);
    int startOf(int tile) const { return int(tile * std::ssize(places) / tiles); }

    int tiles;
    std::vector<Place> places;
  };

  const Tile& tileAt(int column, int row) const { return tiles_[size_t(row) * columns_.tiles + column]; }
  /// At a row of pixels, for each column of tiles.
  std::vector<float> levelsAt(int y) const;

  Axis columns_;
  Axis rows_;
  std::vector<Tile> tiles_;
};

}  // namespace warpix
