// Matches between two sets of descriptors.
#pragma once

#include <cstdint>

namespace warpix {

struct Match {
  /// Rows of the input's and of the reference's descriptors.
  int32_t index = 0;
  int32_t referenceIndex = 0;
  double distance = 0;

  bool operator==(const Match&) const = default;
};

}  // namespace warpix
