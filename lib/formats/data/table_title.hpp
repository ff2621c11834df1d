// Telling a table's title from a first row whose numbers are written in a way that is not read.
#pragma once

#include <optional>
#include <string_view>

namespace warpix {

/// Whether the line is "#", or starts with "# ".
bool isCommentLine(std::string_view line);

/// If most words of the line are meant as numbers, such as 1/2, 1.0f, cos(30) or #N/A: the first that is not
/// one, or else the line. The same if it has a word for each of the table's `columns`, and one is like -b.
/// A word without a separator is taken for a title unless the table has one column.
std::optional<std::string_view> misspeltNumberIn(std::string_view line, size_t columns);

}  // namespace warpix
