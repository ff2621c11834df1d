#include "formats/data/coco_annotation.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// Far past any image, and small enough that products of coordinates stay finite.
constexpr double kMaxCocoCoordinate = 1e12;

Point cocoPoint(double x, double y) {
  if (std::max(std::abs(x), std::abs(y)) > kMaxCocoCoordinate) throw Error("({}, {}) is on no image", x, y);
  return {x - 0.5, y - 0.5};
}

// Compressed counts, as in the COCO API's maskApi.c: from the fourth on, each is the difference from the one
// two before it. A character is '0' plus five bits, lowest first, and plus 32 if more follow. The last bit is
// the sign.
std::vector<double> expandedCounts(std::string_view text) {
  std::vector<double> counts;
  int64_t value = 0;
  int bits = 0;
  for (const char character : text) {
    const int code = character - '0';
    if (code < 0 || code > 63 || bits > 50) throw Error("its counts are not COCO's compressed run lengths");
    value |= int64_t(code & 31) << bits;
    bits += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0) value -= int64_t(1) << bits;
    counts.push_back(double(value) + (counts.size() > 2 ? counts[counts.size() - 2] : 0));
    value = bits = 0;
  }
  if (bits != 0) throw Error("its counts are cut short");
  return counts;
}

std::string compressedCounts(const std::vector<uint64_t>& counts) {
  std::string text;
  for (size_t i = 0; i < counts.size(); ++i) {
    int64_t value = int64_t(counts[i]) - int64_t(i > 2 ? counts[i - 2] : 0);
    for (bool more = true; more;) {
      const auto code = int(value & 31);
      value >>= 5;
      more = value != ((code & 16) != 0 ? -1 : 0);
      text += char('0' + code + (more ? 32 : 0));
    }
  }
  return text;
}

RunLengthMask readCocoMask(const JsonObject& object, Size image) {
  const auto size = object.find("size"), counts = object.find("counts");
  if (!size || !counts) throw Error("a run-length mask needs \"size\" and \"counts\"");
  if (jsonNumbers(*size) != std::vector<double>{double(image.height), double(image.width)})
    throw Error("its size is not the image's height and width, [{},{}]", image.height, image.width);
  RunLengthMask mask{image};
  uint64_t left = uint64_t(image.width) * image.height;
  for (const double count :
       counts->starts_with('"') ? expandedCounts(jsonText(*counts)) : jsonNumbers(*counts)) {
    if (count < 0 || count != std::floor(count)) throw Error("{} is not the length of a run", count);
    if (count > 0x1p62 || uint64_t(count) > left) throw Error("its runs are longer than the image");
    left -= mask.counts.emplace_back(uint64_t(count));
  }
  if (left != 0) throw Error("its runs end {} before the image does", counted(left, "pixel"));
  return mask;
}

void readSegmentation(std::string_view json, Size image, ObjectShape& shape) {
  if (json.starts_with('{')) {
    shape.mask = readCocoMask(JsonObject(json), image);
    return;
  }
  forEachJsonElement(json, [&](std::string_view polygon) {
    if (!polygon.starts_with('[')) throw Error("polygons are a list of lists, [[x1,y1,x2,y2,...]]");
    const std::vector<double> xy = jsonNumbers(polygon);
    if (xy.size() % 2 != 0) throw Error("a polygon has an odd count of numbers");
    std::vector<Point>& outline = shape.outlines.emplace_back(xy.size() / 2);
    for (size_t i = 0; i < outline.size(); ++i) outline[i] = cocoPoint(xy[2 * i], xy[2 * i + 1]);
  });
}

void readCocoKeypoints(std::string_view json, ObjectShape& shape) {
  std::vector<std::string_view> words;
  forEachJsonElement(json, [&](std::string_view word) { words.push_back(word); });
  if (words.size() % 3 != 0)
    throw Error("{} are not triples of x, y and visibility", counted(words.size(), "number"));
  for (size_t at = 0; at < words.size(); at += 3) {
    const double x = jsonNumber(words[at]), y = jsonNumber(words[at + 1]);
    const bool absent = jsonNumber(words[at + 2]) == 0 && x <= 0 && y <= 0;
    shape.keypoints.push_back(
        {absent ? std::nullopt : std::optional(cocoPoint(x, y)), std::string(words[at + 2])});
  }
}

void readCocoBox(std::string_view json, ObjectShape& shape) {
  const std::vector<double> box = jsonNumbers(json);
  if (box.empty()) return;
  if (box.size() != 4) throw Error("it has {}, not x, y, width and height", counted(box.size(), "number"));
  if (box[2] < 0 || box[3] < 0) throw Error("the box has a negative size");
  shape.box = BoundingBox::around({cocoPoint(box[0], box[1]), cocoPoint(box[0] + box[2], box[1] + box[3])});
}

/// In whole millionths of a pixel from the image's edge, and within its side.
double millionthsOf(double coordinate, int side) {
  return std::round(std::clamp(coordinate + 0.5, 0.0, double(side)) * 1e6);
}

void appendCocoPoint(std::string& json, Point point, Size image) {
  fmt::format_to(std::back_inserter(json), "{}{},{}", json.back() == '[' ? "" : ",",
                 millionthsOf(point.x, image.width) / 1e6, millionthsOf(point.y, image.height) / 1e6);
}

std::string cocoBoxText(const BoundingBox& box, Size image) {
  const auto span = [](double low, double high, int side) {
    const double start = millionthsOf(low, side);
    double length = millionthsOf(high, side) - start;
    if (start / 1e6 + length / 1e6 > side) --length;
    return std::pair(start / 1e6, length / 1e6);
  };
  const auto [x, width] = span(box.left, box.right, image.width);
  const auto [y, height] = span(box.top, box.bottom, image.height);
  return fmt::format("[{},{},{},{}]", x, y, width, height);
}

std::string cocoMaskText(JsonObject object, const RunLengthMask& mask) {
  object.set("size", fmt::format("[{},{}]", mask.size.height, mask.size.width));
  object.set("counts", object.find("counts").value().starts_with('"')
                           ? jsonString(compressedCounts(mask.counts))
                           : fmt::format("[{}]", fmt::join(mask.counts, ",")));
  return object.text();
}

std::string cocoPolygonsText(const ObjectShape& shape, Size image) {
  std::string json = "[";
  for (const std::vector<Point>& outline : shape.outlines) {
    json += json.size() == 1 ? "[" : ",[";
    for (const Point& point : outline) appendCocoPoint(json, point, image);
    json += ']';
  }
  return json += ']';
}

}  // namespace

ObjectShape readCocoShape(const JsonObject& annotation, Size image) {
  if (annotation.find("segments_info"))
    throw Error("it is panoptic; move its PNG files with transform --each --mask");
  ObjectShape shape;
  if (const auto json = annotation.find("bbox"))
    withErrorPrefix("bbox: ", [&] { readCocoBox(*json, shape); });
  if (const auto json = annotation.find("segmentation"))
    withErrorPrefix("segmentation: ", [&] { readSegmentation(*json, image, shape); });
  if (const auto json = annotation.find("keypoints"))
    withErrorPrefix("keypoints: ", [&] { readCocoKeypoints(*json, shape); });
  return shape;
}

void writeCocoShape(JsonObject& annotation, const ObjectShape& shape, Size image) {
  if (shape.box) annotation.set("bbox", cocoBoxText(*shape.box, image));
  if (const auto json = annotation.find("segmentation")) {
    annotation.set("segmentation", shape.mask ? cocoMaskText(JsonObject(*json), *shape.mask)
                                              : cocoPolygonsText(shape, image));
  }
  if (shape.keypoints.empty()) return;
  std::string json = "[";
  size_t labelled = 0;
  for (const Landmark& keypoint : shape.keypoints) {
    appendCocoPoint(json, keypoint.point.value_or(Point{-0.5, -0.5}), image);
    json.append(",").append(keypoint.visibility);
    labelled += jsonNumber(keypoint.visibility) > 0 ? 1 : 0;
  }
  annotation.set("keypoints", json + ']');
  if (annotation.find("num_keypoints")) annotation.set("num_keypoints", std::to_string(labelled));
}

std::string cocoNumber(double value) { return fmt::format("{}", std::round(value * 1e6) / 1e6); }

}  // namespace warpix
