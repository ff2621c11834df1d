#include "formats/data/yolo_labels.hpp"

#include <algorithm>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

struct YoloLine {
  size_t number;
  std::string_view name;
  /// After the name.
  std::vector<std::string_view> words;
  /// NaN for a word that is no number.
  std::vector<double> values;

  /// Track ids are written without a decimal point.
  bool endsInWholeNumber() const {
    return words.size() > 4 && words.back().find_first_not_of("0123456789") == std::string_view::npos;
  }
  /// In one that cannot be a coordinate.
  bool endsInTrackId() const { return endsInWholeNumber() && values.back() >= 2; }
};

std::vector<YoloLine> splitYoloLines(std::string_view text) {
  std::vector<YoloLine> lines;
  size_t number = 0;
  for (const std::string_view row : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    const std::vector<std::string_view> words = wordsOf(row, " \t\r");
    if (words.empty() || words[0].starts_with('#')) continue;
    YoloLine line{number, words[0], {words.begin() + 1, words.end()}};
    for (const std::string_view word : line.words)
      line.values.push_back(parseTypedNumber(word).value_or(NAN));
    lines.push_back(std::move(line));
  }
  return lines;
}

/// The count of keypoints, if all lines are alike with 0, 1 or 2 in every third place, as no polygons are.
size_t flaggedKeypoints(const std::vector<YoloLine>& lines) {
  const size_t count = lines.empty() || lines[0].values.size() < 7 ? 0 : (lines[0].values.size() - 4) / 3;
  bool certain = count >= 3;
  for (const YoloLine& line : lines) {
    if (line.values.size() < 4 + 3 * count || line.values.size() >= 7 + 3 * count) return 0;
    for (size_t at = 6; at < 4 + 3 * count; at += 3) {
      if (line.values[at] != 0 && line.values[at] != 1 && line.values[at] != 2) return 0;
      certain = certain || line.values[at] == 2;
    }
  }
  return certain ? count : 0;
}

/// In shares. Empty unless the first four values make a box that lies on the image.
BoundingBox plausibleBox(std::span<const double> v) {
  const BoundingBox box{v[0] - v[2] / 2, v[1] - v[3] / 2, v[0] + v[2] / 2, v[1] + v[3] / 2};
  return box.area() > 0 && BoundingBox{0, 0, 1, 1}.grown(0.01).holds(box) ? box : BoundingBox();
}

/// Whether most keypoints would lie in the box and spread over it. The vertices of a polygon seldom do both.
bool wouldBePose(std::span<const double> values, size_t dimensions) {
  const BoundingBox box = plausibleBox(values);
  const double side = std::max(values[2], values[3]);
  BoundingBox spread;
  size_t inside = 0, labelled = 0;
  for (size_t at = 4; at + dimensions <= values.size(); at += dimensions) {
    const BoundingBox point = BoundingBox::around({{values[at], values[at + 1]}});
    if (point.left == 0 && point.top == 0) continue;
    ++labelled;
    inside += box.grown(side / 20).holds(point) ? 1 : 0;
    spread.add(point);
  }
  const bool spreads =
      labelled < 2 || std::max(spread.right - spread.left, spread.bottom - spread.top) > side / 5;
  return !box.empty() && values.size() >= 4 + dimensions && 4 * inside >= 3 * labelled && spreads;
}

/// For predictions, whose keypoints may lie anywhere. A predicted outline starts with two vertices close
/// together.
bool startsLikeBox(std::span<const double> v) {
  return !plausibleBox(v).empty() && std::max(std::abs(v[0] - v[2]), std::abs(v[1] - v[3])) > 0.05;
}

/// An oriented box is one in shares too, whatever the image's shape.
bool isParallelogram(const YoloLabel& label) {
  if (label.shape.outlines.empty() || label.shape.outlines[0].size() != 4) return false;
  const std::vector<Point>& p = label.shape.outlines[0];
  const BoundingBox box = BoundingBox::around(p);
  return std::abs(p[0].x + p[2].x - p[1].x - p[3].x) <= 0.02 * (box.right - box.left) &&
         std::abs(p[0].y + p[2].y - p[1].y - p[3].y) <= 0.02 * (box.bottom - box.top);
}

/// Labelling tools let objects reach a little past the image. Larger values are taken to be pixel coordinates
/// or keypoint flags, and are refused.
double yoloShare(const YoloLine& line, size_t at) {
  if (std::isnan(line.values[at])) throw Error("{} is not a number", excerpt(line.words[at]));
  if (!(line.values[at] >= -0.5 && line.values[at] <= 1.5))
    throw Error("{} is not from 0 to 1, a share of the image's width or height", excerpt(line.words[at]));
  return line.values[at];
}

Point yoloPixel(double x, double y, Size image) { return {x * image.width - 0.5, y * image.height - 0.5}; }

Point yoloPoint(const YoloLine& line, size_t at, Size image) {
  const double x = yoloShare(line, at);
  return yoloPixel(x, yoloShare(line, at + 1), image);
}

BoundingBox readYoloBox(const YoloLine& line, Size image) {
  const double x = yoloShare(line, 0), y = yoloShare(line, 1);
  const Point half{yoloShare(line, 2) / 2, yoloShare(line, 3) / 2};
  if (half.x < 0 || half.y < 0) throw Error("the box has a negative size");
  return BoundingBox::around(
      {yoloPixel(x - half.x, y - half.y, image), yoloPixel(x + half.x, y + half.y, image)});
}

/// (0, 0) stands for a keypoint that is not labelled, unless its visibility says otherwise.
Landmark readYoloKeypoint(const YoloLine& line, size_t at, bool flagged, Size image) {
  const double visibility = flagged ? line.values[at + 2] : 0;
  if (std::isnan(visibility)) throw Error("{} is not a number", excerpt(line.words[at + 2]));
  const bool absent = line.values[at] <= 0 && line.values[at + 1] <= 0 && visibility < 1;
  return {absent ? std::nullopt : std::optional(yoloPoint(line, at, image)),
          flagged ? std::string(line.words[at + 2]) : ""};
}

/// How many values after the class are geometry. `count` leaves out a track id.
size_t geometryCount(const YoloLine& line, const YoloLayout& layout, size_t count) {
  const auto require = [&](size_t least, std::string_view form) {
    if (line.words.size() < least)
      throw Error("it has {}; {}", counted(line.words.size() + 1, "field"), form);
    return least;
  };
  if (layout.kind == YoloKind::Boxes) return require(4, "a box is a class and 4 numbers");
  if (layout.kind == YoloKind::OrientedBoxes) return require(8, "an oriented box is a class and 4 pairs");
  if (layout.kind == YoloKind::Polygons)
    return std::max(require(6, "a polygon is a class and 3 or more pairs"), count / 2 * 2);
  return require(
      4 + layout.keypoints * layout.dimensions,
      fmt::format("this pose is a class, a box and {} numbers", layout.keypoints * layout.dimensions));
}

YoloLabel readYoloLine(const YoloLine& line, YoloLayout layout, bool tracked, Size image) {
  const size_t count = line.words.size() - (tracked || line.endsInTrackId() ? 1 : 0);
  const bool guesses = layout.kind == YoloKind::Auto;
  if (guesses) layout.kind = count < 6 ? YoloKind::Boxes : YoloKind::Polygons;
  const size_t geometry = geometryCount(line, layout, count);
  YoloLabel label{line.number, std::string(line.name), layout.kind};
  label.columns.assign(line.words.begin() + ptrdiff_t(geometry), line.words.end());
  if (layout.kind == YoloKind::Boxes || layout.kind == YoloKind::Pose) {
    label.shape.box = readYoloBox(line, image);
    for (size_t at = 4; at < geometry; at += layout.dimensions)
      label.shape.keypoints.push_back(readYoloKeypoint(line, at, layout.dimensions == 3, image));
    return label;
  }
  std::vector<Point>& outline = label.shape.outlines.emplace_back(geometry / 2);
  for (size_t i = 0; i < outline.size(); ++i) outline[i] = yoloPoint(line, 2 * i, image);
  label.shape.oriented = layout.kind == YoloKind::OrientedBoxes;
  if (label.shape.oriented) return label;
  // An odd value is a confidence.
  if (geometry < count && !std::isfinite(line.values[geometry]))
    throw Error("{} is not a number", excerpt(line.words[geometry]));
  label.mayBeTracked = label.columns.empty() && line.endsInWholeNumber() && line.values.back() <= 1 &&
                       (geometry > 6 || (guesses && !plausibleBox(line.values).empty()));
  label.mayBePose = guesses && (wouldBePose(line.values, 2) || wouldBePose(line.values, 3) ||
                                (geometry < count && startsLikeBox(line.values)));
  return label;
}

double yoloShareOf(double coordinate, int side) { return std::clamp((coordinate + 0.5) / side, 0.0, 1.0); }

/// The centre and length of a box along an axis, as they will be read back. The length gives way where their
/// rounding would take an edge out of the image, whichever way a reader adds them up.
std::pair<double, double> yoloSpan(double low, double high, int side) {
  const auto rounded = [](double value) { return parseNumber(fmt::format("{:.6f}", value)).value(); };
  low = yoloShareOf(low, side);
  high = yoloShareOf(high, side);
  const double centre = rounded((low + high) / 2);
  double length = rounded(high - low);
  while (centre - length / 2 < 0 || centre + length / 2 > 1 || centre - length / 2 + length > 1)
    length = rounded(length - 1e-6);
  return {centre, length};
}

}  // namespace

std::vector<YoloLabel> parseYoloLabels(std::string_view text, Size image, const YoloLayout& layout) {
  const std::vector<YoloLine> lines = splitYoloLines(text);
  const size_t keypoints = layout.kind == YoloKind::Auto ? flaggedKeypoints(lines) : 0;
  const YoloLayout found = keypoints != 0 ? YoloLayout{YoloKind::Pose, keypoints, 3} : layout;
  const bool allWhole = std::ranges::all_of(lines, &YoloLine::endsInWholeNumber);
  const bool tracked = allWhole && std::ranges::any_of(lines, &YoloLine::endsInTrackId);
  std::vector<YoloLabel> labels;
  labels.reserve(lines.size());
  for (const YoloLine& line : lines) {
    try {
      labels.push_back(readYoloLine(line, found, tracked, image));
    } catch (const Error& error) {
      throw Error("line {}: {}", line.number, error.what());
    }
    // Polygons that are written without trailing zeros end in 1 now and then, but not all of a file's.
    if (!allWhole && line.words.size() > 6) labels.back().mayBeTracked = false;
  }
  if (layout.kind == YoloKind::Auto && std::ranges::all_of(labels, isParallelogram)) {
    for (YoloLabel& label : labels) {
      label.kind = YoloKind::OrientedBoxes;
      label.shape.oriented = true;
      label.mayBePose = label.mayBeTracked = false;
    }
  }
  return labels;
}

std::string formatYoloLabel(const YoloLabel& label, const ObjectShape& shape, Size image) {
  std::string text = label.name;
  const auto add = [&](double x, double y) { text += fmt::format(" {:.6f} {:.6f}", x, y); };
  const auto addPoint = [&](Point at) {
    add(yoloShareOf(at.x, image.width), yoloShareOf(at.y, image.height));
  };
  if (shape.box) {
    const auto [x, width] = yoloSpan(shape.box->left, shape.box->right, image.width);
    const auto [y, height] = yoloSpan(shape.box->top, shape.box->bottom, image.height);
    add(x, y);
    add(width, height);
  }
  for (const std::vector<Point>& outline : shape.outlines) std::ranges::for_each(outline, addPoint);
  for (const Landmark& keypoint : shape.keypoints) {
    addPoint(keypoint.point.value_or(Point{-0.5, -0.5}));
    if (!keypoint.visibility.empty()) text += ' ' + keypoint.visibility;
  }
  for (const std::string& column : label.columns) text += ' ' + column;
  return text += '\n';
}

}  // namespace warpix
