// Changes an EXIF block. What stays keeps its place, since maker notes hold offsets from the block's start.
#pragma once

#include <array>

#include "io/numbers.hpp"

namespace warpix {

class TiffStructure;

struct ExifTag {
  enum Directory : uint8_t { Image, Photo, Gps, Interoperability, Thumbnail };

  Directory directory;
  uint16_t number;
};

class ExifEditor {
 public:
  /// Damaged entries are left out.
  explicit ExifEditor(ByteSpan exif);

  /// The tag's unsigned integers or fractions. Empty if it is absent or holds anything else.
  std::vector<double> numbers(ExifTag tag) const;
  /// The tag's only number, or 0.
  double number(ExifTag tag) const;

  /// Changes a tag that has numbers, and adds none. It is removed if it cannot hold the values.
  void set(ExifTag tag, const std::vector<double>& values);
  void remove(ExifTag tag);
  /// The thumbnail, and each tag that holds a JPEG, as many maker notes do.
  void removePreviews();
  /// The GPS directory, and each block that may repeat it in a form of its own.
  void removeLocation();

  /// The block, with zeros for every byte that its tags do not use. Empty if it was no EXIF data.
  Bytes bytes() const;

 private:
  struct Entry {
    uint16_t tag;
    uint16_t type;
    uint32_t count;
    /// Of a value of over 4 bytes. 0 if it needs a new place.
    uint64_t offset;
    /// In the block's byte order.
    Bytes value;
  };

  struct Table {
    /// 0 if there is no such directory.
    uint64_t offset = 0;
    std::vector<Entry> entries;
  };

  void readTable(TiffStructure& tiff, ExifTag::Directory directory, uint64_t offset, uint64_t size);
  void readThumbnail(ByteSpan exif);
  void removeThumbnail();

  ByteOrder order_;
  std::array<Table, 5> tables_;
  Bytes thumbnail_;
};

}  // namespace warpix
