#include "formats/data/kernel_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const WeightTable kernel = readKernelFile(ByteSource(input));
  require(kernel.weights.empty() || kernel.weights.size() % kernel.width == 0);
}
