// Pictures that show people where two images differ. They go straight to an encoder, so all is on the host.
#pragma once

#include "vision/compare/comparison.hpp"

namespace warpix {

/// The outcome of a comparison for one pixel. Where marks are merged, the greater one wins.
enum class PixelMark : uint8_t { Equal, Ignored, Tolerated, Differing };

/// One PixelMark for each pixel.
Image markPixels(ThreadPool& threads, const Image& first, const Image& second, double tolerance,
                 const IgnoredArea& ignored);

/// 8-bit RGB: the marks in colour over a faded copy of `backdrop`, an 8-bit picture. If that is smaller than
/// the marks, each of its pixels shows the greatest mark that it covers, so that none is lost.
Image paintMarks(ThreadPool& threads, const Image& marks, const Image& backdrop);

/// An 8-bit picture shrunk by the least whole factor that makes it fit, or nothing if it fits. It takes plain
/// means of blocks, which is good enough for a preview and many times quicker than an antialiased warp.
std::optional<Image> previewWithin(const Image& picture, int longestSide);

/// The values that a picture shows as black and as white.
struct DisplayRange {
  double low;
  double high;
};

/// The range, widened to hold every finite sample of an f32 image.
DisplayRange widenedToHold(DisplayRange range, const Image& image);

}  // namespace warpix
