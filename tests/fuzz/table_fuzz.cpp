#include <cmath>

#include "formats/data/table.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const std::vector<std::string_view> names = {"x1", "y1", "x2", "y2"};
  const Table table(decodeText(input), names);
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t column = 0; column < table.columns(); ++column)
      require(table.text(row, column).size() <= 2 * input.size());
  }
  for (const size_t column : table.requireColumns(names)) {
    for (size_t row = 0; row < table.rows(); ++row) require(std::isfinite(table.number(row, column)));
  }
}
