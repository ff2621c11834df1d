// PNM, PAM and PFM, as files and as frames.
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  if (!asText(input).starts_with("P")) return;
  input.size() % 2 == 0 ? readAsImage(input) : readAsFrames(input);
}
