// The directories of a TIFF or BigTIFF structure, which is also what EXIF data is.
#pragma once

#include <algorithm>
#include <array>

#include "io/numbers.hpp"

namespace warpix {

constexpr uint16_t kSubDirectoriesTag = 330;
constexpr uint16_t kPhotoDirectoryTag = 34665;
constexpr uint16_t kGpsDirectoryTag = 34853;
constexpr uint16_t kInteroperabilityDirectoryTag = 40965;
constexpr uint16_t kExifShort = 3;
constexpr uint16_t kExifLong = 4;
constexpr uint16_t kExifRational = 5;

/// The bytes of one value of each type, and 0 for unknown types.
inline int exifValueBytes(uint16_t type) {
  constexpr std::array kSizes = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < kSizes.size() ? kSizes[type] : 0;
}

/// What lies outside the source reads as absent.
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
  bool isBigTiff() const { return offsetBytes_ == 8; }
  uint64_t firstDirectory() { return integerAt(offsetBytes_, offsetBytes_); }
  uint64_t directoryAfter(uint64_t offset) {
    return integerAt(entryAt(offset, entryCountAt(offset)), offsetBytes_);
  }

  uint64_t integerOf(const Field& field, uint64_t index = 0) {
    return integerAt(field.offset + index * exifValueBytes(field.type), exifValueBytes(field.type));
  }

  Bytes bytesOf(const Field& field) {
    Bytes value(field.bytes());
    source_.seek(field.offset);
    source_.read(value.data(), value.size());
    return value;
  }

  std::vector<Field> fieldsAt(uint64_t offset) {
    std::vector<Field> fields;
    if (offset == 0) return fields;
    const uint64_t count = entryCountAt(offset);
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t at = entryAt(offset, i);
      Field field{uint16_t(integerAt(at, 2)), uint16_t(integerAt(at + 2, 2)), integerAt(at + 4, offsetBytes_),
                  at + 4 + offsetBytes_};
      if (field.count > size_ || field.bytes() == 0) continue;
      if (field.bytes() > uint64_t(offsetBytes_)) field.offset = integerAt(field.offset, offsetBytes_);
      if (holds(field.offset, field.bytes())) fields.push_back(field);
    }
    return fields;
  }

 private:
  static constexpr uint64_t kMaxEntries = 4096;

  int countBytes() const { return isBigTiff() ? 8 : 2; }
  uint64_t entryCountAt(uint64_t offset) { return std::min(integerAt(offset, countBytes()), kMaxEntries); }
  uint64_t entryAt(uint64_t offset, uint64_t index) const {
    return offset + countBytes() + index * (4 + 2 * offsetBytes_);
  }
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

}  // namespace warpix
