#include "formats/data/point_table.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const PointTable table(decodeText(input));
  table.headerText();
  for (size_t row = 0; row < table.rows(); ++row)
    require(table.rowText(row, table.point(row), table.file(row).value_or("")).ends_with('\n'));
}
