// Randomness without state: a value depends on its seed and index alone, never on who asks first.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

/// Output `index` of the SplitMix64 generator (Steele, Lea and Flood, 2014) started at `seed`.
WARPIX_HD constexpr uint64_t hashOf(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31);
}

/// Uniform in [0, 1).
WARPIX_HD constexpr double unitInterval(uint64_t hash) { return double(hash >> 11) * 0x1p-53; }

}  // namespace warpix
