// How the CPU's stencils see an image: in tiles, and a tile's row as one line of floats for each channel.
// Their arithmetic is then the same loop for every depth and channel count.
#pragma once

#include <functional>
#include <vector>

#include "core/thread_pool.hpp"
#include "kernels/filters/derivatives.hpp"

namespace warpix {

struct PlaneTile {
  /// Narrow enough for a stencil's lines to stay in the nearest caches.
  static constexpr int kMaxWidth = 1024;

  int left;
  int width;
  int top;
  int bottom;
};

/// Calls `body` on the pool's threads for tiles that cover an image.
void forEachPlaneTile(ThreadPool& threads, const ImageShape& shape,
                      const std::function<void(const PlaneTile&)>& body);

/// Working lines for one tile, at first zero. Loops may run on to the end of a vector, and a halo beyond it.
class PlaneLines {
 public:
  PlaneLines(const PlaneTile& tile, int count);

  /// Aligned for any vector.
  float* operator[](int line) const { return first_ + line * pitch(); }
  ptrdiff_t pitch() const { return pitch_; }

 private:
  ptrdiff_t pitch_;
  std::vector<float> storage_;
  float* first_;
};

/// Reads the first `channels` channels of a tile's row `y` into lines from `firstLine` on, with `halo`
/// pixels more on either side. What lies outside the image follows `border`, with a fill of 0.
void loadPlanes(const ImageView& image, const PlaneTile& tile, int y, int halo, Border border, int channels,
                const PlaneLines& lines, int firstLine);

/// Writes a tile's row `y` from the first lines, one for each channel of the target.
void storePlanes(const ScaledTarget& target, const PlaneTile& tile, int y, const PlaneLines& lines);

}  // namespace warpix
