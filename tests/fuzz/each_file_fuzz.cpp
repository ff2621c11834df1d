#include "formats/data/each_file.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  for (const EachRow& row : parseEachFile(decodeText(input)).rows) {
    require(row.file && !row.file->empty() && row.copy.value_or(0) >= 0);
    require(!row.fromTable || row.failed() || row.matrix.has_value() != row.parts.has_value());
  }
}
