// Corners by Harris, Shi-Tomasi or FAST-9.
#pragma once

#include <vector>

#include "device/stream.hpp"
#include "kernels/features/corners.hpp"

namespace warpix {

struct CornerOptions {
  CornerMethod method = CornerMethod::Harris;
  /// Keeps the strongest; 0 keeps all.
  size_t maxCount = 2000;
  /// Non-maximum suppression: a pixel is dropped if any other in the square of this radius is stronger, or
  /// equal and earlier.
  int radius = 1;
  /// The least score, as a share from 0 to 1 of the highest inside the region.
  double quality = 0.01;
  /// FAST's threshold, in 255ths of white at every depth.
  double threshold = 20;
  bool subpixel = false;
  /// Corners lie only where this image's luma is not 0. It has the input's size, and is on the stream's
  /// device.
  const Image* region = nullptr;
};

struct Corner {
  /// Whole numbers, or thousandths with `subpixel`.
  double x = 0;
  double y = 0;
  /// Positive, and alike at every depth: Harris and Shi-Tomasi take white as 1, and FAST as 255.
  float score = 0;

  bool operator==(const Corner&) const = default;
};

/// The corners of the luma of an image on the stream's device: strongest first, and ties by y and then x.
std::vector<Corner> findCorners(Stream& stream, const Image& image, const CornerOptions& options = {});

/// The corners that survive suppression, unsorted and on the device.
struct CornerCandidates {
  Buffer keys;
  /// One CornerTally.
  Buffer tally;
};

/// Queues the first stage of findCorners, for an image of one channel.
CornerCandidates queueCornerSearch(Stream& stream, const Image& luma, const CornerOptions& options);

}  // namespace warpix
