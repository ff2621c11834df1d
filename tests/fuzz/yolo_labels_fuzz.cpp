#include "formats/data/yolo_labels.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const Size image{64, 48};
  const std::vector<YoloLabel> labels = parseYoloLabels(decodeText(input), image);
  require(parseYoloLabels(formatYoloLabels(labels, image), image).size() == labels.size());
}
