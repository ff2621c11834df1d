// Pictures that show people where two images differ. They go straight to an encoder, so all is on the host.
#pragma once

#include "vision/compare/comparison.hpp"

namespace warpix {

/// The outcome of a comparison for one pixel. Where marks are merged, the greater one wins.
enum class PixelMark : uint8_t { Equal, Ignored, Tolerated, Differing };

/// One PixelMark for each pixel. What the slack forgives is tolerated.
Image markPixels(ThreadPool& threads, const Image& first, const Image& second, double tolerance,
                 const IgnoredArea& ignored, int slack = 0);

/// 8-bit RGB: the marks in colour over a faded copy of `backdrop`, an 8-bit picture. If that is smaller than
/// the marks, each of its pixels shows the greatest mark that it covers, so that none is lost.
Image paintMarks(ThreadPool& threads, const Image& marks, const Image& backdrop);

/// An 8-bit picture shrunk by the least whole factor that makes it fit, or nothing if it fits. It takes plain
/// means of blocks, which is good enough for a preview and many times quicker than an antialiased warp.
std::optional<Image> previewWithin(const Image& picture, int longestSide);

/// The pictures of a pair that failed.
struct PairPictures {
  /// Absent for a side that is not there or is no image.
  std::optional<Image> golden;
  std::optional<Image> actual;
  /// The result of markPixels, if the pages could be compared.
  std::optional<Image> marks;
};

/// The pages as 8-bit pictures. Floats beyond black and white are brought into view, alike on both sides.
/// Bands are shown by their first three.
PairPictures displayable(ThreadPool& threads, PairPictures pictures);

}  // namespace warpix
