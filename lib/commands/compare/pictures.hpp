// The pictures of a pair that failed.
#pragma once

#include "commands/compare/finding.hpp"

namespace warpix {

/// All 8-bit and on the host.
struct PairPictures {
  /// Absent for a side that is not there or is no image.
  std::optional<Image> golden;
  std::optional<Image> actual;
  /// Of markPixels, if the pages could be compared.
  std::optional<Image> marks;
};

/// Takes the finding's pages. Floats beyond black and white are brought into view, alike on both sides.
PairPictures takePictures(ThreadPool& threads, Finding& finding, const Criteria& criteria);

}  // namespace warpix
