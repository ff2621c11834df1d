#include "formats/data/yolo_labels.hpp"
#include "io/text_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const Size image{64, 48};
  const std::string text = decodeText(input);
  for (const YoloLayout& layout : {YoloLayout{},
                                   {YoloKind::Boxes},
                                   {YoloKind::Polygons},
                                   {YoloKind::OrientedBoxes},
                                   {YoloKind::Pose, 2, 2},
                                   {YoloKind::Pose, 2, 3}}) {
    std::vector<YoloLabel> labels;
    try {
      labels = parseYoloLabels(text, image, layout);
    } catch (const Error&) {
      continue;
    }
    for (const YoloLabel& label : labels) {
      const std::string line = formatYoloLabel(label, label.shape, image);
      require(line.starts_with(label.name) && line.ends_with('\n'));
      if (!label.shape.box) continue;
      const BoundingBox box = parseYoloLabels(line, {1, 1}, {YoloKind::Boxes}).at(0).shape.bounds();
      require(BoundingBox{-0.5, -0.5, 0.5, 0.5}.holds(box));
    }
  }
}
