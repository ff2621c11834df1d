// ICC colour profiles, which are carried and never applied.
#pragma once

#include "io/byte_source.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// A larger profile is not carried. JPEG's 255 segments hold about as much.
constexpr size_t kMaxIccBytes = 16'000'000;

/// False if the profile is for another colour space than the image's, as a CMYK one is after conversion.
inline bool iccDescribes(ByteSpan profile, const ImageShape& shape) {
  constexpr size_t kColourSpaceOffset = 16;
  if (shape.kind == ChannelKind::Numbers) return false;
  if (profile.size() < kColourSpaceOffset + 4 || profile.size() > kMaxIccBytes) return false;
  return asText(profile.subspan(kColourSpaceOffset, 4)) == (shape.channels < 3 ? "GRAY" : "RGB ");
}

}  // namespace warpix
