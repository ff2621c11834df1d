// EXIF blocks: the orientation, and taking them apart and together again.
#include "formats/image/exif.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  Bytes exif = withoutExifPrefix(input);
  const int orientation = takeOrientation(exif);
  require(orientation >= 1 && orientation <= 8);

  const uint16_t imageTags[] = {270, 271, 274, 282};
  ByteSource source(exif);
  const ExifTags tags = readExifTags(source, imageTags);
  const Bytes rebuilt = formatExif(tags);
  ByteSource again(rebuilt);
  const ExifTags back = readExifTags(again, imageTags);
  require(back.image.size() == tags.image.size() && back.photo.size() == tags.photo.size() &&
          back.gps.size() == tags.gps.size());
}
