#include "formats/data/yolo_labels.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// Labelling tools let objects reach a little past the image. Larger values are taken to be pixel coordinates
/// or keypoint flags, and are refused.
double readYoloShare(std::string_view word) {
  const std::optional<double> value = parseTypedNumber(word);
  if (!value) throw Error("{} is not a number", excerpt(word));
  if (!(*value >= -0.5 && *value <= 1.5))
    throw Error("{} is not from 0 to 1, a share of the image's width or height", excerpt(word));
  return *value;
}

YoloLabel readYoloLine(const std::vector<std::string_view>& words, Size image) {
  YoloLabel label{.name = std::string(words[0]), .isBox = words.size() == 5 || words.size() == 6};
  if (!label.isBox && (words.size() < 7 || words.size() % 2 == 0)) {
    throw Error("it has {}; a box is a class and 4 numbers, and a polygon a class and 3 or more pairs",
                counted(words.size(), "field"));
  }
  std::vector<Point> pairs;
  for (size_t at = 1; at + 1 < words.size(); at += 2)
    pairs.push_back({readYoloShare(words[at]), readYoloShare(words[at + 1])});
  if (words.size() == 6) label.confidence = words[5];
  if (label.isBox) {
    const auto [x, y] = pairs[0];
    const Point half{pairs[1].x / 2, pairs[1].y / 2};
    if (half.x < 0 || half.y < 0) throw Error("the box has a negative size");
    pairs = {{x - half.x, y - half.y},
             {x + half.x, y - half.y},
             {x + half.x, y + half.y},
             {x - half.x, y + half.y}};
  }
  for (const Point& pair : pairs)
    label.outline.push_back({pair.x * image.width - 0.5, pair.y * image.height - 0.5});
  return label;
}

}  // namespace

std::vector<YoloLabel> parseYoloLabels(std::string_view text, Size image) {
  std::vector<YoloLabel> labels;
  size_t number = 0;
  for (const std::string_view line : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    const std::vector<std::string_view> words = wordsOf(line, " \t\r");
    if (words.empty() || words[0].starts_with('#')) continue;
    try {
      labels.push_back(readYoloLine(words, image));
    } catch (const Error& error) {
      throw Error("line {}: {}", number, error.what());
    }
  }
  return labels;
}

std::string formatYoloLabels(const std::vector<YoloLabel>& labels, Size image) {
  std::string text;
  for (const YoloLabel& label : labels) {
    std::vector<Point> pairs;
    Point low{1, 1}, high{0, 0};
    for (const Point& point : label.outline) {
      const Point share{std::clamp((point.x + 0.5) / image.width, 0.0, 1.0),
                        std::clamp((point.y + 0.5) / image.height, 0.0, 1.0)};
      low = {std::min(low.x, share.x), std::min(low.y, share.y)};
      high = {std::max(high.x, share.x), std::max(high.y, share.y)};
      pairs.push_back(share);
    }
    if (label.isBox) pairs = {{(low.x + high.x) / 2, (low.y + high.y) / 2}, {high.x - low.x, high.y - low.y}};
    text += label.name;
    for (const Point& pair : pairs) text += fmt::format(" {:.6f} {:.6f}", pair.x, pair.y);
    text += label.confidence.empty() ? "\n" : ' ' + label.confidence + '\n';
  }
  return text;
}

}  // namespace warpix
