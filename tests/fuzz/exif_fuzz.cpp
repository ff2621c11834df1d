// EXIF blocks: the orientation, bringing them up to date, and taking them apart and together again.
#include "formats/image/exif.hpp"
#include "formats/image/metadata.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  Bytes exif = withoutExifPrefix(input);
  const int orientation = takeOrientation(exif);
  require(orientation >= 1 && orientation <= 8);

  Warnings warnings;
  for (const bool changed : {false, true}) {
    const ImageChange change{.from = {64, 48},
                             .to = {16, 96},
                             .matrix = changed ? Matrix3::scale(0.25, 2) : Matrix3(),
                             .changesPixels = changed,
                             .strip = Strip::Gps};
    // Only directories that were cut short, and the few changed values, can make it longer.
    require(updatedMetadata({.exif = exif}, change, warnings).exif.size() <= exif.size() + 256);
  }

  const uint16_t imageTags[] = {270, 271, 274, 282};
  ByteSource source(exif);
  const ExifTags tags = readExifTags(source, imageTags);
  const Bytes rebuilt = formatExif(tags);
  ByteSource again(rebuilt);
  const ExifTags back = readExifTags(again, imageTags);
  require(back.image.size() == tags.image.size() && back.photo.size() == tags.photo.size() &&
          back.gps.size() == tags.gps.size());
}
