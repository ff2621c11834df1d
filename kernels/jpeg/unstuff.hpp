// Removing the zero that follows each 0xFF of a JPEG scan, on the host.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpix {

struct UnstuffedBytes {
  size_t read;
  size_t written;
};

/// Copies up to the first 0xFF that no zero follows, or to the end. It may write anything to the rest of the
/// `size` bytes at `to`.
UnstuffedBytes unstuffUpToMarker(const uint8_t* from, size_t size, uint8_t* to);

}  // namespace warpix
