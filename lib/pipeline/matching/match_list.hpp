// The matches of one pair, as `match` prints them.
#pragma once

#include "formats/data/record.hpp"
#include "vision/features/matching.hpp"

namespace warpix {

struct MatchList {
  static constexpr const char* kColumns = "index,reference_index,distance,x1,y1,x2,y2";

  MatchList(const Features& input, const Features& reference, std::vector<Match> found);

  /// The fields `matches` and `points`.
  void addTo(Record& record) const;
  /// A row of CSV for each match: the prefix, and then kColumns.
  void appendRows(std::string& text, std::string_view prefix) const;

  std::vector<Match> matches;
  /// Nothing unless both sides have keypoints.
  std::optional<std::vector<PointPair>> points;
};

}  // namespace warpix
