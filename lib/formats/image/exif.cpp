#include "formats/image/exif.hpp"

#include <algorithm>

#include "formats/image/tiff_structure.hpp"

namespace warpix {
namespace {

constexpr uint16_t kOrientationTag = 274;
constexpr uint64_t kMaxExifDirectoryBytes = 1 << 20;

ExifDirectory entriesOf(TiffStructure& tiff, const std::vector<TiffStructure::Field>& fields) {
  ExifDirectory directory;
  uint64_t room = kMaxExifDirectoryBytes;
  for (const TiffStructure::Field& field : fields) {
    const bool pointer = field.type > 12 || field.tag == kInteroperabilityDirectoryTag;
    if (pointer || field.bytes() > room) continue;
    room -= field.bytes();
    Bytes value = tiff.bytesOf(field);
    const int size = field.type == 5 || field.type == 10 ? 4 : exifValueBytes(field.type);  // Fractions.
    if (tiff.order() == ByteOrder::Big) swapBytes(value.data(), value.size() / size, size);
    directory.push_back({field.tag, field.type, uint32_t(field.count), std::move(value)});
  }
  return directory;
}

}  // namespace

Bytes withoutExifPrefix(ByteSpan exif) {
  if (asText(exif).starts_with(kExifPrefix)) exif = exif.subspan(kExifPrefix.size());
  return {exif.begin(), exif.end()};
}

int takeOrientation(Bytes& exif) {
  ByteSource source(exif);
  TiffStructure tiff(source);
  uint64_t orientation = 1;
  for (const TiffStructure::Field& field : tiff.fieldsAt(tiff.firstDirectory())) {
    if (field.tag != kOrientationTag || (field.type != kExifShort && field.type != kExifLong)) continue;
    orientation = tiff.integerOf(field);
    Bytes upright;
    appendInteger(upright, 1, exifValueBytes(field.type), tiff.order());
    std::copy(upright.begin(), upright.end(), exif.data() + field.offset);
  }
  return orientation >= 1 && orientation <= 8 ? int(orientation) : 1;
}

ExifTags readExifTags(ByteSource& tiff, std::span<const uint16_t> imageTags, std::optional<uint64_t> offset) {
  TiffStructure structure(tiff);
  ExifTags tags;
  std::vector<TiffStructure::Field> kept;
  uint64_t photo = 0;
  uint64_t gps = 0;
  for (const auto& field : structure.fieldsAt(offset ? *offset : structure.firstDirectory())) {
    if (field.tag == kPhotoDirectoryTag) photo = structure.integerOf(field);
    if (field.tag == kGpsDirectoryTag) gps = structure.integerOf(field);
    if (std::find(imageTags.begin(), imageTags.end(), field.tag) != imageTags.end()) kept.push_back(field);
  }
  tags.image = entriesOf(structure, kept);
  tags.photo = entriesOf(structure, structure.fieldsAt(photo));
  tags.gps = entriesOf(structure, structure.fieldsAt(gps));
  return tags;
}

Bytes formatExif(ExifTags tags) {
  if (tags.image.empty() && tags.photo.empty() && tags.gps.empty()) return {};
  constexpr size_t kHeaderBytes = 8;
  Bytes directories;
  const auto add = [&](uint16_t tag, const ExifDirectory& directory) {
    if (directory.empty()) return;
    const uint64_t offset = kHeaderBytes + directories.size();
    appendInteger(tags.image.emplace_back(ExifEntry{tag, kExifLong, 1}).value, offset, 4, ByteOrder::Little);
    append(directories, formatExifDirectory(directory, offset, false));
  };
  add(kPhotoDirectoryTag, tags.photo);
  add(kGpsDirectoryTag, tags.gps);
  const uint64_t first = kHeaderBytes + directories.size();
  Bytes exif = {'I', 'I', 42, 0};
  appendInteger(exif, first, 4, ByteOrder::Little);
  append(exif, directories);
  append(exif, formatExifDirectory(tags.image, first, false));
  return exif;
}

Bytes formatExifDirectory(ExifDirectory directory, uint64_t offset, bool bigTiff) {
  std::stable_sort(directory.begin(), directory.end(),
                   [](const ExifEntry& a, const ExifEntry& b) { return a.tag < b.tag; });
  const int offsetBytes = bigTiff ? 8 : 4;
  Bytes table;
  Bytes values;
  appendInteger(table, directory.size(), bigTiff ? 8 : 2, ByteOrder::Little);
  const uint64_t valuesAt = offset + table.size() + directory.size() * (4 + 2 * offsetBytes) + offsetBytes;
  for (ExifEntry& entry : directory) {
    appendInteger(table, entry.tag, 2, ByteOrder::Little);
    appendInteger(table, entry.type, 2, ByteOrder::Little);
    appendInteger(table, entry.count, offsetBytes, ByteOrder::Little);
    if (entry.value.size() <= size_t(offsetBytes)) {
      entry.value.resize(offsetBytes);
      append(table, entry.value);
    } else {
      appendInteger(table, valuesAt + values.size(), offsetBytes, ByteOrder::Little);
      append(values, entry.value);
      if (values.size() % 2 != 0) values.push_back(0);
    }
  }
  appendInteger(table, 0, offsetBytes, ByteOrder::Little);  // No directory follows.
  append(table, values);
  return table;
}

}  // namespace warpix
