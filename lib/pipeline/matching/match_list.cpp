#include "pipeline/matching/match_list.hpp"

#include <fmt/compile.h>

#include <cmath>

#include "pipeline/sinks/report_sink.hpp"

namespace warpix {
namespace {

/// Each text lasts until the next is asked for.
class MatchFields {
 public:
  /// Whole distances are exact at any size, and the others have single precision.
  std::string_view operator()(const Match& match) {
    text_.clear();
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{},{},"), match.index, match.referenceIndex);
    if (match.distance < 0x1p53 && match.distance == std::floor(match.distance)) {
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), int64_t(match.distance));
    } else {
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), float(match.distance));
    }
    return {text_.data(), text_.size()};
  }

  std::string_view operator()(const PointPair& pair) {
    text_.clear();
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{},{},{},{}"), float(pair.from.x), float(pair.from.y),
                   float(pair.to.x), float(pair.to.y));
    return {text_.data(), text_.size()};
  }

 private:
  fmt::memory_buffer text_;
};

}  // namespace

MatchList::MatchList(const Features& input, const Features& reference, std::vector<Match> found)
    : matches(std::move(found)) {
  if (input.hasKeypoints() && reference.hasKeypoints()) points = pointsOf(input, reference, matches);
}

void MatchList::addTo(Record& record) const {
  record.setJson("matches", jsonRows(matches, MatchFields()));
  if (points) record.setJson("points", jsonRows(*points, MatchFields()));
}

void MatchList::appendRows(std::string& text, std::string_view prefix) const {
  constexpr size_t kUsualMatchBytes = 28, kUsualPointsBytes = 40;
  text.reserve(text.size() +
               matches.size() * (prefix.size() + kUsualMatchBytes + (points ? kUsualPointsBytes : 0)));
  MatchFields fields;
  for (size_t i = 0; i < matches.size(); ++i) {
    text.append(prefix).append(fields(matches[i])).append(",");
    text.append(points ? fields((*points)[i]) : ",,,").append("\n");
  }
}

}  // namespace warpix
