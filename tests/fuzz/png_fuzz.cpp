// PNG. Checksums are mended first, or hardly any change would get past them.
#include "tests/formats/image/png_decoding.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  if (!asText(input).starts_with("\x89PNG")) return;
  readAsImage(test::withRightPngChecksums({input.begin(), input.end()}));
}
