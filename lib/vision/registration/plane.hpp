// One channel of floats on the host. The search on pixels is sequential work on small planes, so it runs
// there, in one order, for every device.
#pragma once

#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

class Plane {
 public:
  Plane() = default;
  /// All zero.
  explicit Plane(Size size);
  /// Of one channel of floats on the host.
  explicit Plane(Image image) : image_(std::move(image)) {}

  /// `value(x, y)` for each pixel.
  template <class Value>
  static Plane of(Size size, const Value& value) {
    Plane plane(Image({size.width, size.height, 1, SampleType::F32}));
    for (int y = 0; y < size.height; ++y) {
      float* row = plane[y];
      for (int x = 0; x < size.width; ++x) row[x] = value(x, y);
    }
    return plane;
  }

  int width() const { return image_.width(); }
  int height() const { return image_.height(); }
  Size size() const { return {width(), height()}; }
  double area() const { return double(image_.shape().pixels()); }
  const Image& image() const { return image_; }
  float* operator[](int y) { return image_.row<float>(y); }
  const float* operator[](int y) const { return image_.row<float>(y); }

  Plane copy() const;
  /// The binomial mean, `times` over: a blur whose variance is `times`.
  Plane smoothed(int times = 1) const;
  /// Pixel (x, y) is the plane's (2x, 2y).
  Plane decimated() const;
  /// The reverse, by linear interpolation.
  Plane doubled(Size size) const;

  double mean() const;
  /// Of the finite values on an even grid of some thousand pixels, or 0.
  float quantile(double share) const;

  bool holds(Point point, double margin) const {
    return point.x >= margin && point.y >= margin && point.x < width() - 1 - margin &&
           point.y < height() - 1 - margin;
  }
  /// Lagrange's cubic, which shifts smooth data more truly than Catmull-Rom's. The point is held with a
  /// margin of 1.
  float sample(Point point) const;

  /// Gives pixels that are not finite the mean of the nearest that are (push-pull, Gortler et al. 1996).
  void fillGaps();

 private:
  Image image_;
};

Plane operator*(const Plane& a, const Plane& b);
Plane operator-(const Plane& a, const Plane& b);

}  // namespace warpix
