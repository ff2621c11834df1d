// An image's luma at falling resolutions, free of its range and of hot pixels.
#pragma once

#include <vector>

#include "vision/registration/plane.hpp"
#include "vision/registration/shot.hpp"

namespace warpix {

/// The luma, halved on the device until it has at most about two megapixels. Its median is 0 and most values
/// are within 1 of that. Gaps are filled, and lone pixels that are far off their neighbours are replaced.
struct WorkingLuma {
  WorkingLuma(Stream& stream, const Shot& shot);

  Plane plane;
  /// Pixel (x, y) is the image's (x, y) * 2^level.
  int level = 0;
};

/// Its levels are numbered as in WorkingLuma, and each is smoothed enough to be interpolated and halved.
struct LumaPyramid {
  struct Level {
    /// `holes` may be empty.
    Level(Plane smoothedLuma, Plane ownHoles);

    Plane luma;
    /// From 0 to 1, how much of a pixel is made up. Empty if nothing is.
    Plane holes;
    /// The finest octave of the luma, which is 0 near the edges and in holes. Only on levels small enough to
    /// be searched.
    Plane detail;
  };

  /// No level has a shorter side, so a tiny image has none.
  static constexpr int kLeastSide = 20;

  LumaPyramid() = default;
  LumaPyramid(Stream& stream, const Shot& shot);

  /// One past the coarsest.
  int end() const { return first + int(levels.size()); }
  const Level& operator[](int level) const { return levels[level - first]; }

  int first = 0;
  std::vector<Level> levels;
};

/// The finest octave of a level's luma: a difference of Gaussians.
inline Plane detailOf(const Plane& luma) { return luma - luma.smoothed(2); }

/// The pyramids of an input and its reference.
struct PyramidPair {
  const LumaPyramid& input;
  const LumaPyramid& reference;

  /// The levels that both have.
  int first() const { return std::max(input.first, reference.first); }
  int end() const { return std::min(input.end(), reference.end()); }
  /// The first on which both have detail, or end().
  int firstSearched() const;
};

/// A map between two images as one between their levels, and back for the negative level.
Matrix3 onLevel(const Matrix3& map, int level);

}  // namespace warpix
