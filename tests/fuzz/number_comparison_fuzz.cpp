// The texts, arrays and archives that `compare` reads: a file against itself, and its halves against each
// other.
#include "formats/data/number_comparison.hpp"
#include "io/zip.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const auto compare = [&](ByteSpan golden, ByteSpan actual) {
    if (isZip(input)) return compareArchives(golden, actual, 0);
    if (!isNpy(input)) return compareTexts(asText(golden), asText(actual), input.size() % 2 == 0, 0);
    ByteSource goldenArray(golden);
    ByteSource actualArray(actual);
    return compareArrays(goldenArray, actualArray, 0);
  };
  const NumberDifference none = compare(input, input);
  require(none.mismatch.empty() && none.differing == 0);
  const NumberDifference halves = compare(input.first(input.size() / 2), input.subspan(input.size() / 2));
  require(halves.differing <= halves.total);
}
