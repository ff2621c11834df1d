#include "formats/data/matrix_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const std::string text = matrixAsText(parseMatrixFile(input));
  require(matrixAsText(parseMatrixFile(asBytes(text))) == text);
}
