// Small JPEGs on which another decoder can be compared with libjpeg.
#pragma once

#include "io/byte_source.hpp"
#include "kernels/jpeg/planes.hpp"

namespace warpix {

struct ProbeJpeg {
  /// Its orientation is not stored.
  PlaneLayout layout;
  int quality = 90;
  /// Units between restart markers, or 0.
  int restartInterval = 0;
  /// Huffman tables of its own, rather than the standard's.
  bool optimized = false;
};

/// A file of ramps, noise, and black against white.
Bytes makeProbeJpeg(const ProbeJpeg& probe);

}  // namespace warpix
