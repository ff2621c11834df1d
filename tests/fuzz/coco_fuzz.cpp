#include "formats/data/coco_annotation.hpp"
#include "formats/data/coco_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const Size image{4, 3};
  const CocoFile file{JsonObject(asText(input))};
  MemorySink sink;
  file.write(
      sink,
      [&](const CocoFile::EntryWriter& write) {
        for (const CocoFile::ImageEntry& entry : file.images()) write(JsonObject(entry.json).text());
      },
      [&](const CocoFile::EntryWriter& write) {
        for (const CocoFile::Annotation& annotation : file.annotations()) {
          JsonObject json(annotation.json);
          const ObjectShape shape = readCocoShape(json, image);
          writeCocoShape(json, shape, image);
          const std::string text = json.text();
          const ObjectShape again = readCocoShape(JsonObject(text), image);
          require(!shape.mask || shape.mask->counts == again.mask.value().counts);
          require(again.keypoints.size() == shape.keypoints.size());
          write(text);
        }
      });
  require(CocoFile(JsonObject(sink.contents())).annotations().size() == file.annotations().size());
}
