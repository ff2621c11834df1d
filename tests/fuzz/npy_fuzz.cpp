// NPY as an array, an image, a volume and frames.
#include "formats/data/npy.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  ByteSource source(input);
  const NpyArray array = readNpy(source);
  require(array.type.isText() ? array.text().size() <= input.size()
                              : array.as<double>().size() == array.count());
  input.size() % 3 == 0 ? readAsFrames(input) : readAsImage(input, input.size() % 3 == 1);
}
