// The entry point of each target. A parser may throw an Error; any other end is a finding.
#pragma once

#include <cstdlib>

#include "core/error.hpp"
#include "core/image.hpp"
#include "io/byte_source.hpp"

namespace warpix::fuzz {

constexpr uint64_t kMaxFuzzedPixels = 1 << 16;

/// Each target defines it.
void parse(ByteSpan input);

inline void require(bool condition) {
  if (!condition) std::abort();
}

void requireSamePixels(const Image& a, const Image& b);

/// Reads every page, and writes each as TIFF with its metadata, which must give the same pixels again.
void readAsImage(ByteSpan input, bool volume = false);

/// Splits the input into frames, and reads each.
void readAsFrames(ByteSpan input);

}  // namespace warpix::fuzz
