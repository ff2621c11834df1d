#include "visualize/drawing.hpp"

#include <array>
#include <bit>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/sample.hpp"
#include "vision/geometry/polygon.hpp"

namespace warpix {
namespace {

constexpr double kRingRadius = 3;

Image filledPicture(int64_t width, int height, uint8_t grey) {
  if (width > kMaxSide) throw Error("the picture would be {} pixels wide; leave out --draw", width);
  Image picture({int(width), height, 3});
  std::memset(picture.row(0), grey, picture.shape().storageBytes());
  return picture;
}

template <class T>
void pasteAsRgb(const Image& image, Image& picture, int left) {
  const auto colourAt = [&](int x, int y, int channel) {
    return float(image.row<T>(y)[size_t(x) * image.channels() + (image.channels() < 3 ? 0 : channel)]);
  };
  const auto forEachSample = [&](const auto& visit) {
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        for (int c = 0; c < 3; ++c) visit(colourAt(x, y, c), picture.row(y)[size_t(left + x) * 3 + c]);
      }
    }
  };
  float black = 0;
  float white = whiteOf(image.type());
  if constexpr (std::is_same_v<T, float>) {
    forEachSample([&](float value, uint8_t& /*shown*/) {
      if (!std::isfinite(value)) return;
      black = minOf(black, value);
      white = maxOf(white, value);
    });
  } else if constexpr (std::is_same_v<T, uint16_t>) {
    // Cameras put 10, 12 or 14 bits into 16, which would show as all but black.
    unsigned usedBits = 255;
    forEachSample([&](float value, uint8_t& /*shown*/) { usedBits |= unsigned(value); });
    white = float(std::bit_ceil(usedBits + 1) - 1);
  }
  const float scale = 255 / (white - black);
  forEachSample([&](float value, uint8_t& shown) { shown = toSample<uint8_t>((value - black) * scale); });
}

void pasteImage(const Image& image, Image& picture, int left) {
  withSampleType(image.type(), [&]<class T>(T) { pasteAsRgb<T>(image, picture, left); });
}

/// Draws on the columns of a picture from `left` on, in the coordinates of that part.
class Pen {
 public:
  Pen(Image& picture, const cv::Scalar& colour, int left = 0)
      : canvas_(picture.height(), picture.width() - left, CV_8UC3, picture.row(0) + size_t(left) * 3,
                picture.shape().stride()),
        colour_(colour) {}
  Pen(Image& picture, Ink ink, int left = 0)
      : Pen(picture,
            ink == Ink::Green ? cv::Scalar(0, 255, 0)
            : ink == Ink::Red ? cv::Scalar(255, 48, 48)
                              : cv::Scalar(255, 230, 0),
            left) {}

  void circle(Point centre, double radius) {
    if (!isDrawable(centre) || !isDrawable({radius, 0}) || radius < 0) return;
    cv::circle(canvas_, fixed(centre), fixed({radius, 0}).x, colour_, 1, cv::LINE_AA, kFractionBits);
  }

  void line(Point from, Point to, int thickness = 1) {
    if (!isDrawable(from) || !isDrawable(to)) return;
    cv::line(canvas_, fixed(from), fixed(to), colour_, thickness, cv::LINE_AA, kFractionBits);
  }

  void polygon(const Polygon& vertices, int thickness) {
    for (size_t i = 0; i < vertices.size(); ++i)
      line(vertices[i], vertices[(i + 1) % vertices.size()], thickness);
  }

  /// On black, above and to the right of `corner`, or as near to that as the picture has room for.
  void caption(const std::string& text, Point corner, double scale) {
    if (!isDrawable(corner)) return;
    const cv::Size size = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, 1, nullptr) + cv::Size(2, 3);
    const cv::Point at(maxOf(0, minOf(cvRound(corner.x), canvas_.cols - size.width)),
                       maxOf(0, cvRound(corner.y) - size.height));
    cv::rectangle(canvas_, cv::Rect(at, size), cv::Scalar(), cv::FILLED);
    cv::putText(canvas_, text, at + cv::Point(1, size.height - 3), cv::FONT_HERSHEY_SIMPLEX, scale, colour_,
                1, cv::LINE_AA);
  }

  /// OpenCV's own lines are opaque.
  void faintLine(Point from, Point to, double opacity) {
    if (!isDrawable(from) || !isDrawable(to)) return;
    cv::LineIterator pixel(canvas_, {cvRound(from.x), cvRound(from.y)}, {cvRound(to.x), cvRound(to.y)});
    for (int i = 0; i < pixel.count; ++i, ++pixel) {
      for (int c = 0; c < 3; ++c) (*pixel)[c] = cvRound((*pixel)[c] * (1 - opacity) + colour_[c] * opacity);
    }
  }

 private:
  static constexpr int kFractionBits = 4;

  /// Whether fixed() fits an int.
  static bool isDrawable(Point point) { return std::fabs(point.x) < 1e8 && std::fabs(point.y) < 1e8; }
  static cv::Point fixed(Point point) {
    return {cvRound(point.x * (1 << kFractionBits)), cvRound(point.y * (1 << kFractionBits))};
  }

  cv::Mat canvas_;
  cv::Scalar colour_;
};

}  // namespace

Drawing::Drawing(const Image& input) : picture_(filledPicture(input.width(), input.height(), 0)) {
  pasteImage(input, picture_, 0);
}

Drawing::Drawing(const Image& input, const Image& reference)
    : picture_(filledPicture(int64_t(input.width()) + reference.width(),
                             maxOf(input.height(), reference.height()), 0)),
      referenceLeft_(input.width()) {
  pasteImage(input, picture_, 0);
  pasteImage(reference, picture_, referenceLeft_);
}

void Drawing::markPoints(std::span<const Point> points, Ink ink) {
  Pen pen(picture_, ink);
  for (const Point& point : points) pen.circle(point, kRingRadius);
}

void Drawing::markKeypoints(std::span<const Keypoint> keypoints, Ink ink) {
  Pen pen(picture_, ink);
  for (const Keypoint& keypoint : keypoints) {
    if (!std::isfinite(keypoint.angle)) continue;
    const Point centre = {keypoint.x, keypoint.y};
    const double radius = keypoint.size / 2;
    const auto [sine, cosine] = sinCosDegrees<double>(keypoint.angle);
    pen.circle(centre, radius);
    pen.line(centre, {centre.x + radius * cosine, centre.y - radius * sine});
  }
}

void Drawing::join(std::span<const PointPair> pairs, Ink ink) {
  // A thousand opaque lines would hide both images.
  const double opacity = clampTo(0.25 * picture_.height() / double(pairs.size() + 1), 0.1, 1.0);
  Pen pen(picture_, ink);
  for (const PointPair& pair : pairs) {
    const Point end = {pair.to.x + referenceLeft_, pair.to.y};
    pen.circle(pair.from, kRingRadius);
    pen.circle(end, kRingRadius);
    pen.faintLine(pair.from, end, opacity);
  }
}

void Drawing::outline(Size size, const Matrix3& matrix, Ink ink) {
  // An edge that crosses the horizon ends where its depth is this share of the centre's.
  constexpr double kLeastDepth = 1e-3;
  const Matrix3 map = matrix.dividedBy(matrix.depthAt(size.centre()));
  const Polygon corners = outlineOf(size);
  const auto visibleEnd = [&](Point end, Point other) {
    const double depth = map.depthAt(end);
    const double share = depth < kLeastDepth ? (kLeastDepth - depth) / (map.depthAt(other) - depth) : 0;
    return map.apply({end.x + share * (other.x - end.x), end.y + share * (other.y - end.y)});
  };
  Pen pen(picture_, ink, referenceLeft_);
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point from = corners[i];
    const Point to = corners[(i + 1) % corners.size()];
    if (maxOf(map.depthAt(from), map.depthAt(to)) > kLeastDepth)
      pen.line(visibleEnd(from, to), visibleEnd(to, from), 2);
  }
}

void Drawing::markObject(const ObjectShape& shape, const std::string& category) {
  static const std::array<cv::Scalar, 6> kColours = {
      {{255, 230, 0}, {0, 255, 255}, {255, 96, 255}, {128, 255, 64}, {255, 150, 40}, {255, 255, 255}}};
  Pen pen(picture_,
          kColours.at(std::accumulate(category.begin(), category.end(), size_t(0)) % kColours.size()));
  // Marks stay legible when a large picture is shrunk to fit a screen.
  const int thickness = clampTo(1 + maxOf(picture_.width(), picture_.height()) / 1000, 1, 8);
  if (shape.mask) {
    shape.mask->forEachRun([&](int x, int top, int end) {
      pen.faintLine({double(x), double(top)}, {double(x), end - 1.0}, 0.4);
    });
  }
  if (shape.box) pen.polygon(shape.box->corners(), thickness);
  for (const Polygon& vertices : shape.outlines) pen.polygon(vertices, thickness);
  const BoundingBox bounds = shape.bounds();
  const Point corner = shape.box || shape.outlines.empty()
                           ? Point{bounds.left, bounds.top}
                           : *std::ranges::min_element(shape.outlines[0], {}, &Point::y);
  if (!category.empty()) pen.caption(category, corner, 0.35 * thickness);
  for (size_t i = 0; i < shape.keypoints.size(); ++i) {
    const std::optional<Point>& point = shape.keypoints[i].point;
    if (!point) continue;
    pen.circle(*point, kRingRadius * thickness);
    if (shape.box) pen.caption(std::to_string(i), {point->x + 3 * thickness, point->y - 2}, 0.28 * thickness);
  }
}

Image blankPicture(Size size) { return filledPicture(size.width, size.height, 32); }

}  // namespace warpix
