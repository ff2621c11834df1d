// Any image, and above all the code around libtiff, libjpeg, libwebp and stb.
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) { readAsImage(input); }
