// ORB, for findFeatures.
#pragma once

#include "core/features.hpp"
#include "device/stream.hpp"

namespace warpix {

/// At most `count` keypoints and descriptors of a u8 grey image. `region` is as in CandidateList.
Features findOrb(Stream& stream, const Image& grey, size_t count, const ImageView& region);

}  // namespace warpix
