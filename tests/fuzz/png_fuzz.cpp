// PNG. Checksums are mended first, or hardly any change would get past them.
#include <zlib.h>

#include "io/numbers.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  if (!asText(input).starts_with("\x89PNG")) return;
  Bytes file(input.begin(), input.end());
  for (size_t at = 8; at + 12 <= file.size();) {
    const size_t size = loadInteger(file, at, 4, ByteOrder::Big);
    if (at + size + 12 > file.size()) break;
    Bytes checksum;
    appendInteger(checksum, crc32(0, &file[at + 4], size + 4), 4, ByteOrder::Big);
    std::copy(checksum.begin(), checksum.end(), &file[at + 8 + size]);
    at += size + 12;
  }
  readAsImage(file);
}
