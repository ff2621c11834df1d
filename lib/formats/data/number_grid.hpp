// Rows of numbers, as kernels and matrices are typed, printed and saved. Failures are Errors.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/data/table.hpp"

namespace warpix {

/// A longer text can only be a table.
constexpr size_t kMaxGridLiteralBytes = size_t(16) << 20;

struct NumberGrid {
  /// In row order.
  std::vector<double> numbers;
  size_t width = 0;
  /// Of the first row, from 1.
  size_t line = 1;

  size_t height() const { return width == 0 ? 0 : numbers.size() / width; }
};

/// Such as "1,2;3,4" or "[[1,2],[3,4]]". Spaces may stand for the commas.
NumberGrid parseTypedGrid(std::string_view text);

/// A file's text, from decodeText, if it is in the notation of the command line, Python, NumPy or MATLAB,
/// perhaps under a title. Nothing if it is to be read as a Table.
std::optional<NumberGrid> parseGridLiteral(std::string_view text);

/// All cells of a table.
NumberGrid gridOfTable(const Table& table);

}  // namespace warpix
