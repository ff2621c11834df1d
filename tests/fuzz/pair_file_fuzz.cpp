// Point pairs, from tables and from records.
#include "formats/data/pair_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) { require(!parsePairFile(input).empty()); }
