// One frame of a sequence, and what the tracker knows of it.
#pragma once

#include "vision/estimation/luma_level.hpp"
#include "vision/registration/camera_path.hpp"
#include "vision/registration/locate.hpp"

namespace warpix {

struct SequenceFrame {
  /// Takes an image on the stream's device to the host, since frames meet on any thread. A GPU first finds
  /// its features.
  SequenceFrame(Stream& stream, Image page, SearchMethod search) : image(std::move(page)) {
    if (stream.onGpu()) describe(stream, search);
    image = stream.toHost(std::move(image));
  }

  void describe(Stream& stream, SearchMethod search) const {
    if (const std::optional<FeatureMethod> method = firstFeatures(shot, search))
      shot.features(stream, *method);
  }
  Size size() const { return {image.width(), image.height()}; }

  Image image;
  Shot shot{image};
  /// Empty unless frames are refined on key frames.
  LumaLevel luma;
  /// Onto an earlier frame.
  Registration link;
  /// Onto the first frame, if a chain of links leads there.
  std::optional<Matrix3> pose;
  PathPoint path;
};

}  // namespace warpix
