// Antialiasing under a border that fills the canvas with image. Where a map keeps the axes apart, the mean of
// a pixel's m by n samples is a separable filter, which takes m + n steps.
#pragma once

#include "device/stream.hpp"
#include "kernels/warp/warp.hpp"

namespace warpix {

/// Whether the map suits warpSeparably(), and sampling the border would be most of a long job.
bool gainsBySeparating(const WarpKernel& kernel);

/// The kernel's result but for rounding. `image` is its source.
Image warpSeparably(Stream& stream, const Image& image, const WarpKernel& kernel);

}  // namespace warpix
