#include "formats/image/exif.hpp"

#include <algorithm>
#include <array>

namespace warpix {
namespace {

constexpr uint16_t kOrientationTag = 274;
constexpr uint16_t kPhotoDirectoryTag = 34665;
constexpr uint16_t kGpsDirectoryTag = 34853;
constexpr uint16_t kInteroperabilityDirectoryTag = 40965;
constexpr uint16_t kExifShort = 3;
constexpr uint16_t kExifLong = 4;
constexpr uint64_t kMaxExifEntries = 4096;
constexpr uint64_t kMaxExifDirectoryBytes = 1 << 20;

/// The bytes of one value of each type, and 0 for unknown types.
int exifValueBytes(uint16_t type) {
  constexpr std::array kSizes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < kSizes.size() ? kSizes[type] : 0;
}

/// The directories of a TIFF or BigTIFF structure.
class TiffStructure {
 public:
  /// An entry whose value lies inside the source.
  struct Field {
    uint16_t tag;
    uint16_t type;
    uint64_t count;
    uint64_t offset;

    uint64_t bytes() const { return count * exifValueBytes(type); }
  };

  explicit TiffStructure(ByteSource& source) : source_(source), size_(source.size().value_or(0)) {
    const uint64_t mark = integerAt(0, 2);
    order_ = mark == 0x4D4D ? ByteOrder::Big : ByteOrder::Little;
    offsetBytes_ = integerAt(2, 2) == 43 ? 8 : 4;
    if (mark != 0x4D4D && mark != 0x4949) size_ = 0;
  }

  ByteOrder order() const { return order_; }
  uint64_t firstDirectory() { return integerAt(offsetBytes_, offsetBytes_); }
  uint64_t integerOf(const Field& field) { return integerAt(field.offset, exifValueBytes(field.type)); }

  std::vector<Field> fieldsAt(uint64_t offset) {
    std::vector<Field> fields;
    if (offset == 0) return fields;
    const int countBytes = offsetBytes_ == 8 ? 8 : 2;
    const uint64_t count = std::min(integerAt(offset, countBytes), kMaxExifEntries);
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t at = offset + countBytes + i * (4 + 2 * offsetBytes_);
      Field field{uint16_t(integerAt(at, 2)), uint16_t(integerAt(at + 2, 2)), integerAt(at + 4, offsetBytes_),
                  at + 4 + offsetBytes_};
      if (field.count > size_ || field.bytes() == 0) continue;
      if (field.bytes() > uint64_t(offsetBytes_)) field.offset = integerAt(field.offset, offsetBytes_);
      if (holds(field.offset, field.bytes())) fields.push_back(field);
    }
    return fields;
  }

  ExifDirectory entriesOf(const std::vector<Field>& fields) {
    ExifDirectory directory;
    uint64_t room = kMaxExifDirectoryBytes;
    for (const Field& field : fields) {
      const bool pointer = field.type > 12 || field.tag == kInteroperabilityDirectoryTag;
      if (pointer || field.bytes() > room) continue;
      room -= field.bytes();
      Bytes value(field.bytes());
      source_.seek(field.offset);
      source_.read(value.data(), value.size());
      const int size = field.type == 5 || field.type == 10 ? 4 : exifValueBytes(field.type);  // Fractions.
      if (order_ == ByteOrder::Big) swapBytes(value.data(), value.size() / size, size);
      directory.push_back({field.tag, field.type, uint32_t(field.count), std::move(value)});
    }
    return directory;
  }

 private:
  bool holds(uint64_t offset, uint64_t bytes) const { return offset <= size_ && bytes <= size_ - offset; }

  /// 0 outside the source.
  uint64_t integerAt(uint64_t offset, int bytes) {
    if (!holds(offset, bytes)) return 0;
    source_.seek(offset);
    return loadInteger(source_.peek(bytes), 0, bytes, order_);
  }

  ByteSource& source_;
  uint64_t size_;
  ByteOrder order_ = ByteOrder::Little;
  int offsetBytes_ = 4;
};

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
  tags.image = structure.entriesOf(kept);
  tags.photo = structure.entriesOf(structure.fieldsAt(photo));
  tags.gps = structure.entriesOf(structure.fieldsAt(gps));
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
