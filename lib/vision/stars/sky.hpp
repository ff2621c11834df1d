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
  float noiseAt(int x, int y) const {
    return tiles_[int64_t(y) * rows_ / height_ * columns_ + int64_t(x) * columns_ / width_].noise;
  }

  /// The image less the sky, with hot pixels replaced by their neighbours' mean, and 0 where it is not
  /// finite.
  Image subtractedFrom(ThreadPool& threads, const Image& image) const;

 private:
  /// The longest side of a tile.
  static constexpr int kTile = 32;

  struct Tile {
    float level = 0;
    float noise = 0;
  };

  float levelAt(int x, int y) const;

  int width_;
  int height_;
  int columns_;
  int rows_;
  std::vector<Tile> tiles_;
};

}  // namespace warpix
