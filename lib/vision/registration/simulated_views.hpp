// SIFT features of an image as it would look with full contrast, and from the side.
#pragma once

#include <vector>

#include "vision/registration/luma_pyramid.hpp"

namespace warpix {

/// Without uneven light, and with the contrast that the detector's threshold expects. Keypoints are in pixels
/// of the image.
struct StretchedFeatures {
  StretchedFeatures(Stream& stream, const Shot& shot);

  Features features;
};

/// The same image compressed in several directions, as in ASIFT (Morel and Yu 2009). SIFT bridges what is
/// left of a tilt, and two views that are compressed across each other reach a tilt of 4.
struct TiltedFeatures {
  TiltedFeatures(Stream& stream, const Shot& shot);

  std::vector<Features> views;
};

}  // namespace warpix
