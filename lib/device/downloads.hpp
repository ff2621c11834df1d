// Several results for one wait.
#pragma once

#include <initializer_list>

#include "device/stream.hpp"

namespace warpix {

/// Waits for the work before it.
inline void downloadTogether(Stream& stream, std::initializer_list<Download> pieces) {
  if (stream.onGpu()) return stream.gpu()->downloadAll(pieces);
  for (const Download& piece : pieces) stream.download(piece.hostMemory, piece.deviceMemory, piece.bytes);
}

}  // namespace warpix
