// What has become of a page between its file and the next one, as far as its metadata needs to know.
#pragma once

#include "core/image.hpp"
#include "core/warning.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

struct ImageFormat;

enum class Strip { Nothing, Gps, All };

struct ImageChange {
  /// As read: upright, and at its full size.
  ImageShape from;
  ImageShape to;
  /// From the one to the other. The centre of the first pixel is (0, 0).
  Matrix3 matrix;
  /// False if the picture is as it was read.
  bool changesPixels = true;
  /// The pages of the file that was read, and of the one that is written.
  int pagesFrom = 1;
  int pagesTo = 1;
  /// Of the file that is written. Null if that is not known yet.
  const ImageFormat* format = nullptr;
  Strip strip = Strip::Nothing;
  /// False if a value no longer means what it meant, which the shapes may not show.
  bool keepsUnits = true;
  bool keepsColourSpace = true;
};

}  // namespace warpix
