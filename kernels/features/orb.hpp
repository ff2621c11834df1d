// ORB (Rublee, Rabaud, Konolige and Bradski, ICCV 2011): FAST corners ranked by Harris's response, turned
// towards their intensity centroid, and described by 256 comparisons of two pixels. Levels are u8.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/features/corner_scores.hpp"
#include "kernels/features/strongest.hpp"

namespace warpix {

/// The levels, the bits, the patch's size and the FAST threshold are OpenCV's defaults.
constexpr int kOrbLevels = 8;
constexpr int kOrbBits = 256;
constexpr int kOrbBytes = kOrbBits / 8;
/// The radius of the disc that gives the angle and holds the pattern.
constexpr int kOrbRadius = 15;
/// No corner lies within this many pixels of a level's edge.
constexpr int kOrbMargin = kOrbRadius + 1;
constexpr uint8_t kOrbThreshold = 20;

/// Bit i is set if point 2i is darker than point 2i + 1. x runs along the keypoint's angle.
struct OrbPattern {
  int8_t x[2 * kOrbBits];
  int8_t y[2 * kOrbBits];
};

/// Adds the candidates of one level, which is more than two margins wide and high.
struct OrbDetectKernel {
  static constexpr const char* kName = "orb detect";

  PyramidLevel level;
  int levelIndex = 0;
  CandidateList list;
};

/// Writes a keypoint for each candidate, of which no two are equal, and kOrbBytes, lowest bit first.
struct OrbDescribeKernel {
  static constexpr const char* kName = "orb describe";

  /// The blurred levels.
  PyramidLevel levels[kOrbLevels];
  /// On the host, and the same throughout a batch.
  const OrbPattern* pattern = nullptr;
  ChosenCandidates chosen;

  WARPIX_HD uint32_t count() const { return minOf(chosen.tally->chosen, chosen.limit); }
};

void launch(const OrbDetectKernel& kernel, ThreadPool& threads);
void launch(Batch<OrbDetectKernel> batch, CudaStream stream);
void launch(const OrbDescribeKernel& kernel, ThreadPool& threads);
void launch(Batch<OrbDescribeKernel> batch, CudaStream stream);

// ---- Detection

/// The scalar forms of what kernels/features/orb.cpp does to vectors of bytes.
WARPIX_HD int lesser(int a, int b) { return minOf(a, b); }
WARPIX_HD int greater(int a, int b) { return maxOf(a, b); }
WARPIX_HD int excess(int a, int b) { return maxOf(a - b, 0); }

#include "kernels/features/orb_formulas.inl"

/// Harris's window is 7 by 7, with these weights along each axis. The eighth pads a vector.
constexpr int kOrbWindow = 7;
WARPIX_HD constexpr int orbWindowWeight(int index) { return (0x01356531 >> (4 * index)) & 15; }

struct OrbTensor {
  int xx = 0;
  int xy = 0;
  int yy = 0;
};

/// Adds a FAST corner, scored by its Harris response. `strengths` points at its FAST strength, in rows of
/// `pitch`.
WARPIX_HD void addOrbCandidate(const OrbDetectKernel& kernel, int x, int y, const uint8_t* strengths,
                               ptrdiff_t pitch, const OrbTensor& sums) {
  // The tensor of a step from black to white at every pixel would be 1.
  constexpr float kScale = 1.0F / (24 * 24 * 1020.0F * 1020.0F);
  const float response =
      harrisResponse({float(sums.xx) * kScale, float(sums.xy) * kScale, float(sums.yy) * kScale});
  if (response <= 0) return;
  // Favours coarse levels, which have few pixels but give the matches across a change of scale.
  const float score = response * kernel.level.step;
  const float dx = peakOffset(strengths[-1], strengths[0], strengths[1]);
  const float dy = peakOffset(strengths[-pitch], strengths[0], strengths[pitch]);
  kernel.list.add({score, kernel.level.toInput(float(x) + dx), kernel.level.toInput(float(y) + dy),
                   (2 * kOrbRadius + 1) * kernel.level.step, kernel.levelIndex});
}

// ---- Description

/// The pixel nearest to a candidate, and the candidate's subpixel offset from it.
struct OrbPatch {
  const uint8_t* centre;
  ptrdiff_t pitch;
  float dx;
  float dy;
};

WARPIX_HD OrbPatch orbPatch(const OrbDescribeKernel& kernel, const KeypointCandidate& candidate) {
  const PyramidLevel& level = kernel.levels[candidate.level];
  const ImageShape& shape = level.image.shape;
  const float exactX = level.fromInput(candidate.x);
  const float exactY = level.fromInput(candidate.y);
  const int x = clampTo(int(std::floor(exactX + 0.5F)), kOrbMargin, shape.width - 1 - kOrbMargin);
  const int y = clampTo(int(std::floor(exactY + 0.5F)), kOrbMargin, shape.height - 1 - kOrbMargin);
  return {level.image.row(y) + x, ptrdiff_t(level.image.stride), clampTo(exactX - float(x), -0.5F, 0.5F),
          clampTo(exactY - float(y), -0.5F, 0.5F)};
}

/// A pixel's weight in the centroid. It fades to 0 at the disc's rim, so the angle varies smoothly.
WARPIX_HD constexpr int orbDiscWeight(int dx, int dy) {
  return clampTo(kOrbMargin * kOrbMargin - dx * dx - dy * dy, 0, 127);
}

/// The direction of the intensity centroid (Rosin 1999), from the patch's first moments.
WARPIX_HD float orbAngle(int momentX, int momentY) {
  return wrapDegrees(atan2Degrees(float(-momentY), float(momentX)));
}

/// Steered BRIEF: the offset from the patch's centre of a point of the pattern, rotated by the keypoint's
/// angle.
WARPIX_HD void rotateOrbPoint(const OrbPatch& patch, SineCosine<float> turn, float x, float y, int& column,
                              int& row) {
  column = int(x * turn.cosine + y * turn.sine + (patch.dx + (kOrbMargin + 0.5F))) - kOrbMargin;
  row = int(y * turn.cosine - x * turn.sine + (patch.dy + (kOrbMargin + 0.5F))) - kOrbMargin;
}

}  // namespace warpix
