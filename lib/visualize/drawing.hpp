// Pictures of results for people to look at. OpenCV draws the marks.
#pragma once

#include <span>

#include "core/features.hpp"
#include "core/image.hpp"
#include "core/object_shape.hpp"
#include "core/point_pair.hpp"

namespace warpix {

enum class Ink { Green, Red, Yellow };

/// An 8-bit RGB picture made from host images of any depth, with their alpha ignored. Floats outside 0 to 1
/// are stretched to fit, as is 12-bit data in 16. Marks may reach outside it, and those that are not finite
/// are left out.
class Drawing {
 public:
  explicit Drawing(const Image& input);
  /// The input on the left and the reference on the right.
  Drawing(const Image& input, const Image& reference);

  /// A small ring around each point of the input.
  void markPoints(std::span<const Point> points, Ink ink = Ink::Green);
  /// A circle of each keypoint's size on the input, with a radius at its angle.
  void markKeypoints(std::span<const Keypoint> keypoints, Ink ink = Ink::Green);
  /// A ring at each end, and a line that is fainter the more there are. Without a reference, both ends lie on
  /// the input.
  void join(std::span<const PointPair> pairs, Ink ink = Ink::Green);
  /// The edges of an input of `size` as `matrix` maps them onto the reference, up to the horizon.
  void outline(Size size, const Matrix3& matrix, Ink ink = Ink::Yellow);
  /// A labelled object with its class, in a colour that follows from the class. Keypoints are numbered.
  void markObject(const ObjectShape& shape, const std::string& category);

  Image finish() && { return std::move(picture_); }

 private:
  Image picture_;
  int referenceLeft_ = 0;
};

/// A dark placeholder for an image that is not available, such as that of a feature file.
Image blankPicture(Size size);

}  // namespace warpix
