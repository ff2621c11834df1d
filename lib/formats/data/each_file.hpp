// The files of --each, which give each input a transform of its own: records, or a table.
#pragma once

#include "formats/data/saved_records.hpp"

namespace warpix {

enum class Flip { Horizontal, Vertical, None };

/// The parts of a map that are given, in the order in which they apply. Angles are in degrees.
struct MapParts {
  std::optional<Flip> flip;
  std::optional<double> scale;
  std::optional<double> shear;
  std::optional<double> angle;
  std::optional<Point> shift;
};

/// Always has a `file`. A row of a table that cannot be used is a failed record, with the cause as its
/// message.
struct EachRow : SavedRecord {
  /// From a table, in place of a matrix.
  std::optional<MapParts> parts;
  bool fromTable = false;
};

struct EachFile {
  std::vector<EachRow> rows;
  /// Which of flip, scale, shear, angle, shift and matrix it gives.
  std::vector<std::string> columns;
};

/// `text` is from decodeText. A table has a `file` column, any of the columns above, and perhaps `copy`.
EachFile parseEachFile(std::string_view text);

}  // namespace warpix
