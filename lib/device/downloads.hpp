// Quicker ways to get results than one download for each.
#pragma once

#include "device/stream.hpp"

namespace warpix {

/// Waits for the work before it.
inline void downloadTogether(Stream& stream, std::span<const Download> pieces) {
  if (stream.onGpu()) return stream.gpu()->downloadAll(pieces);
  for (const Download& piece : pieces) stream.download(piece.hostMemory, piece.deviceMemory, piece.bytes);
}

/// What the kernel writes to `kernel.*results`. A GPU writes few straight to the host, which takes less time
/// than a transfer.
template <class Kernel, class T>
std::vector<T> runForResults(Stream& stream, Kernel kernel, T* Kernel::*results, size_t count) {
  const std::span<uint8_t> mapped = stream.onGpu() ? stream.gpu()->mappedMemory() : std::span<uint8_t>();
  const bool fits = count * sizeof(T) < mapped.size();
  const Buffer memory = fits ? Buffer() : stream.array<T>(count);
  T* values = kernel.*results = fits ? reinterpret_cast<T*>(mapped.data()) : memory.data<T>();
  stream.run(kernel);
  if (!fits) return stream.download(values, count);
  stream.wait();
  return {values, values + count};
}

}  // namespace warpix
