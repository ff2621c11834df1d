// Refines the place of a frame on the pixels of several others at once, whose places are known.
#pragma once

#include <span>

#include "vision/estimation/luma_level.hpp"
#include "vision/registration/shot.hpp"

namespace warpix {

struct PosedLuma {
  const LumaLevel* luma;
  /// From the full image onto the plane that all frames share.
  Matrix3 pose;
};

/// The level that the functions below take, without hot pixels. The stream is the host's.
LumaLevel lumaForRefinement(Stream& stream, const Shot& shot);

/// How well the patches that two frames share hold one on the other: the trace of their information matrix.
double sharedInformation(Stream& stream, const PosedLuma& frame, const PosedLuma& other);

/// Starts from the frame's pose, and gives one of the simplest kind, up to `model`, that no richer kind fits
/// significantly better. Terms that only fit noise would grow as the frames leave the first one. Nothing if
/// too few patches match.
std::optional<Matrix3> refineJointly(Stream& stream, const PosedLuma& frame,
                                     std::span<const PosedLuma> others, MotionModel model);

}  // namespace warpix
