#include "formats/data/colmap_text.hpp"

#include <fmt/compile.h>

#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {
namespace {

/// The numbers of a text, line by line.
class ColmapLines {
 public:
  explicit ColmapLines(std::string_view text) : rest_(text) {}

  bool atEnd() {
    while (skipBlanks() && rest_.front() == '\n') nextLine();
    return rest_.empty();
  }

  /// `what` is such as "a byte".
  template <class T>
  T read(const char* what) {
    T value{};
    if (!skipBlanks() || rest_.front() == '\n')
      throw Error("line {} ends where {} should follow", line_, what);
    const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    const auto length = size_t(end - rest_.data());
    const bool whole = length == rest_.size() || isBlank(*end) || *end == '\n';
    if (failure != std::errc() || !whole || !std::isfinite(double(value)))
      throw Error("line {}: {} is not {}", line_, excerpt(rest_.substr(0, rest_.find_first_of(" \t\r\n"))),
                  what);
    rest_.remove_prefix(length);
    return value;
  }

  void endLine() {
    if (!skipBlanks()) return;
    if (rest_.front() != '\n') throw Error("line {} has too many numbers", line_);
    nextLine();
  }

 private:
  static bool isBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  /// Whether anything is left.
  bool skipBlanks() {
    while (!rest_.empty() && isBlank(rest_.front())) rest_.remove_prefix(1);
    return !rest_.empty();
  }
  void nextLine() {
    rest_.remove_prefix(1);
    ++line_;
  }

  std::string_view rest_;
  size_t line_ = 1;
};

Keypoint readColmapKeypoint(ColmapLines& lines) {
  std::array<float, 4> values{};
  for (float& value : values) value = lines.read<float>("a finite number");
  const auto [x, y, sigma, clockwiseRadians] = values;
  return {x - 0.5F, y - 0.5F, 2 * sigma,
          wrapDegrees(float(0 - std::fmod(clockwiseRadians * (180 / kPi), 360)))};
}

}  // namespace

Features parseColmapFeatures(std::string_view text) {
  const size_t length = descriptorLength(FeatureMethod::Sift);
  ColmapLines lines(text);
  const auto count = lines.read<size_t>("the number of COLMAP's features");
  if (lines.read<size_t>("a descriptor's length") != length)
    throw Error("line 1: COLMAP's descriptors have {} values", length);
  lines.endLine();
  Features features{.method = FeatureMethod::Sift, .descriptors = {SampleType::U8, 0, length}};
  // The count is not trusted beyond what the text could hold.
  features.descriptors.bytes.reserve(std::min(count, text.size() / (2 * length)) * length);
  for (; !lines.atEnd(); lines.endLine()) {
    features.keypoints.push_back(readColmapKeypoint(lines));
    for (size_t i = 0; i < length; ++i) features.descriptors.bytes.push_back(lines.read<uint8_t>("a byte"));
  }
  features.descriptors.count = features.keypoints.size();
  if (features.descriptors.count != count)
    throw Error("line 1 announces {}, and the file has {}", counted(count, "feature"),
                features.descriptors.count);
  return features;
}

void checkColmapName(std::string_view name) {
  if (name.find_first_of(" \t\n\v\f\r") != std::string_view::npos)
    throw Error("COLMAP's list of matches cannot hold a name with white space: rename the image");
}

void appendColmapMatches(std::string& text, std::string_view first, std::string_view second,
                         std::span<const std::array<int32_t, 2>> matches) {
  fmt::memory_buffer rows;
  for (const auto& match : matches)
    fmt::format_to(fmt::appender(rows), FMT_COMPILE("{} {}\n"), match[0], match[1]);
  text.append(first).append(" ").append(second).append("\n").append(rows.data(), rows.size()).append("\n");
}

}  // namespace warpix
