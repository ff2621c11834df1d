// YOLO's text files: a line for each object, with coordinates as shares of the image's width and height.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/matrix3.hpp"

namespace warpix {

struct YoloLabel {
  /// As written.
  std::string name;
  /// In pixels, whose centres are at integers. A bounding box is read as its four corners.
  std::vector<Point> outline;
  /// Whether it is written as the axis-aligned bounding box of its outline.
  bool isBox = false;
  /// As written after a box, or empty.
  std::string confidence;
};

/// `text` is from decodeText. Lines are `class x y width height [confidence]` or `class x1 y1 x2 y2 x3
/// y3...`; any other is an Error with its number.
std::vector<YoloLabel> parseYoloLabels(std::string_view text, Size image);

/// With six decimals. No outline is empty.
std::string formatYoloLabels(const std::vector<YoloLabel>& labels, Size image);

}  // namespace warpix
