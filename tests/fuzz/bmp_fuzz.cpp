#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  if (asText(input).starts_with("BM")) readAsImage(input);
}
