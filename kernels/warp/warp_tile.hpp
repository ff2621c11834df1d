// The scalar parts of the CPU warp.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/warp/warp.hpp"

namespace warpix {

/// A rectangle of the target.
struct WarpTile {
  static constexpr int kMaxWidth = 64;
  static constexpr int kMaxHeight = 32;

  int x;
  int y;
  int width;
  int height;
};

constexpr int kLargestPixelBytes = 16;
/// The most that a copy of a footprint may take.
constexpr int kPatchBytes = 128 << 10;

/// Memory that holds a footprint, from its corner on.
struct Block {
  const uint8_t* pixels;
  int stride;
  int pixelBytes;
};

/// It covers the samples of antialiasing too.
Footprint footprintOf(const WarpKernel& kernel, const WarpTile& tile);

/// Nothing if the footprint leaves the image, or offsets within it could overflow.
std::optional<Block> blockInSource(const ImageView& source, const Footprint& footprint);

bool fitsPatch(const WarpKernel& kernel, const Footprint& footprint);

/// Whether an antialiased tile that needs the border is too large for a patch, though parts of it are not.
bool gainsBySplitting(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint);
std::array<WarpTile, 2> halvesOf(const WarpTile& tile);

void fillTile(const WarpKernel& kernel, const WarpTile& tile);

// Beyond a replicated edge, all samples of antialiasing are equal. The following skip that work for integers,
// where it changes no byte.

/// Fills the tile and says so, if its footprint lies beyond a corner.
bool fillFromCorner(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint);

/// Whether the target's rows and columns are parallel to the image's edges, so that those beyond are alike.
bool repeatsEdges(const WarpKernel& kernel);

/// The part of the target that has to be sampled. repeatAround() makes the rest from it.
WarpTile distinctPart(const WarpKernel& kernel);
void repeatAround(const ImageView& target, const WarpTile& part, ThreadPool& threads);

/// Serves any tile, a pixel at a time.
void warpTileByPixels(const WarpKernel& kernel, const WarpTile& tile);

/// Copies a footprint to `patch`, in rows without padding and with the border applied. It may write up to
/// kBufferSlack bytes more.
Block copyFootprint(const WarpKernel& kernel, const Footprint& footprint, uint8_t* patch);

/// Copies the taps of `count` samples side by side to `patch`, with the border applied. `columns` and `rows`
/// place each one's first tap within `footprint`. It may write up to kBufferSlack bytes more.
Block copyWindows(const WarpKernel& kernel, const Footprint& footprint, const int32_t* columns,
                  const int32_t* rows, int count, uint8_t* patch);

/// Fetches the memory of the tile to the right into the cache, a part for each row of this one. Hardware
/// prefetchers miss a rotated access pattern.
class NextTile {
 public:
  NextTile(const WarpKernel& kernel, const WarpTile& tile);

  void prefetchPart() {
    source_.prefetch();
    target_.prefetch();
  }

 private:
  struct Rows {
    const uint8_t* next = nullptr;
    size_t stride = 0;
    int bytes = 0;
    int remaining = 0;
    int perCall = 0;

    void prefetch() {
      constexpr int kCacheLine = 64;
      for (int i = minOf(perCall, remaining); i > 0; --i, --remaining, next += stride) {
        for (int at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(next + at, 0, 2);
        __builtin_prefetch(next + bytes - 1, 0, 2);
      }
    }
  };

  Rows source_;
  Rows target_;
};

}  // namespace warpix
