// Files of point pairs: tables of x1,y1,x2,y2, (N,4) NPY arrays, and what `warpix match` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/point_pair.hpp"
#include "io/byte_source.hpp"

namespace warpix {

/// The pairs of one input image.
struct PairList {
  /// Nothing if the file does not name it.
  std::optional<std::string> name;
  /// Empty if the file does not name it.
  std::string reference;
  std::vector<PointPair> pairs;
  /// Whether they come from `match`.
  bool matchedInImages = false;
  /// If not empty, why a record has no pairs.
  std::string problem;
};

/// At least one list: one for each record, or for each value of a table's `file` and `reference` columns,
/// in order of appearance.
std::vector<PairList> parsePairFile(ByteSpan bytes);

}  // namespace warpix
