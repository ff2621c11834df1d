#include "formats/data/saved_records.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  for (const SavedRecord& record : parseRecords(decodeText(input)))
    require(!record.points || record.points->size() % 4 == 0);
}
