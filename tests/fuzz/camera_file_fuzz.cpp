#include "formats/data/camera_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  Warnings warnings;
  require(parseCameraFile(input, warnings).matrix.inverse().has_value());
}
