// The files of --each, which give each input a transform of its own: records, or a table.
#pragma once

#include "core/map_parts.hpp"
#include "formats/data/saved_records.hpp"

namespace warpix {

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
