// The pictures of a pair that failed.
#pragma once

#include "vision/compare/comparison.hpp"

namespace warpix {

/// All on the host.
struct PairPictures {
  /// Absent for a side that is not there or is no image.
  std::optional<Image> golden;
  std::optional<Image> actual;
  /// The result of markPixels, if the pages could be compared.
  std::optional<Image> marks;
};

/// The pages as 8-bit pictures. Floats beyond black and white are brought into view, alike on both sides.
PairPictures displayable(ThreadPool& threads, PairPictures pictures);

}  // namespace warpix
