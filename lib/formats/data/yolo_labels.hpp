// YOLO's text files: a line for each object, with coordinates as shares of the image's width and height.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/object_shape.hpp"

namespace warpix {

enum class YoloKind { Auto, Boxes, Polygons, OrientedBoxes, Pose };

/// What follows the class on each line.
struct YoloLayout {
  YoloKind kind = YoloKind::Auto;
  /// For a pose, after its box: this many keypoints, each of 2 numbers or with a visibility of 3.
  size_t keypoints = 0;
  size_t dimensions = 2;
};

struct YoloLabel {
  /// From 1.
  size_t line = 0;
  /// As written.
  std::string name;
  /// Never Auto.
  YoloKind kind = YoloKind::Boxes;
  ObjectShape shape;
  /// The columns after the geometry, such as a confidence and a track id, as written.
  std::vector<std::string> columns;

  // Other ways to read a line that was taken for a polygon.
  /// Its last number would also do as a track id.
  bool mayBeTracked = false;
  /// It would also do as a box with keypoints that lie in it.
  bool mayBePose = false;
};

/// `text` is from decodeText. A line that does not suit the layout is an Error with its number. The rules of
/// YoloKind::Auto, which look at all lines of the file, are in docs/augmentation.md.
std::vector<YoloLabel> parseYoloLabels(std::string_view text, Size image, const YoloLayout& layout = {});

/// The label's line with another shape of its kind: with six decimals, all within the image, and a newline.
std::string formatYoloLabel(const YoloLabel& label, const ObjectShape& shape, Size image);

}  // namespace warpix
