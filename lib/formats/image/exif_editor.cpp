#include "formats/image/exif_editor.hpp"

#include <cmath>

#include "formats/image/appended.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/tiff_structure.hpp"

namespace warpix {
namespace {

constexpr size_t kExifHeaderBytes = 8;
constexpr size_t kExifEntryBytes = 12;
constexpr size_t kInlineExifBytes = 4;
constexpr uint16_t kExifDirectoryType = 13;
constexpr double kLargestExifLong = UINT32_MAX;

constexpr ExifTag kThumbnailOffset{ExifTag::Thumbnail, 513};
constexpr ExifTag kThumbnailLength{ExifTag::Thumbnail, 514};
/// Strips, SubIFDs and JPEG data, and their lengths. The image directory of an EXIF block has no pixels.
constexpr std::array<uint16_t, 5> kPixelPointerTags = {273, 279, kSubDirectoriesTag, 513, 514};
/// XMP, IPTC, Photoshop's resources, the maker note and DNG's copy of it.
constexpr std::array<uint16_t, 5> kOpaqueExifTags = {700, 33723, 34377, 37500, 50740};

/// Some makers overwrite a preview's first byte, so this also looks for its quantisation table. XMP has
/// base64.
bool holdsJpeg(ByteSpan bytes) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(std::array{kJpegStart, "\xFF\xDB\0"sv, "/9j/"sv}, [&](std::string_view sign) {
    return asText(bytes).find(sign) != std::string_view::npos;
  });
}

void placeBytes(Bytes& block, uint64_t offset, ByteSpan bytes) {
  block.resize(std::max<size_t>(block.size(), offset + bytes.size()));
  std::ranges::copy(bytes, block.data() + offset);
}

}  // namespace

ExifEditor::ExifEditor(ByteSpan exif) {
  ByteSource source(exif);
  TiffStructure tiff(source);
  order_ = tiff.order();
  if (tiff.isBigTiff()) return;
  readTable(tiff, ExifTag::Image, tiff.firstDirectory(), exif.size());
  if (tables_[ExifTag::Image].offset == 0) return;
  for (const auto& [directory, pointer] :
       {std::pair(ExifTag::Photo, ExifTag{ExifTag::Image, kPhotoDirectoryTag}),
        {ExifTag::Gps, {ExifTag::Image, kGpsDirectoryTag}},
        {ExifTag::Interoperability, {ExifTag::Photo, kInteroperabilityDirectoryTag}}}) {
    readTable(tiff, directory, uint64_t(number(pointer)), exif.size());
    if (tables_[directory].offset == 0) remove(pointer);
  }
  for (const uint16_t tag : kPixelPointerTags) remove({ExifTag::Image, tag});
  readTable(tiff, ExifTag::Thumbnail, tiff.directoryAfter(tiff.firstDirectory()), exif.size());
  readThumbnail(exif);
}

void ExifEditor::readTable(TiffStructure& tiff, ExifTag::Directory directory, uint64_t offset,
                           uint64_t size) {
  if (offset < kExifHeaderBytes || offset >= size) return;
  Table& table = tables_[directory];
  table.offset = offset;
  uint64_t room = 2 * size;  // Entries may share a value, but not multiply the block.
  for (const TiffStructure::Field& field : tiff.fieldsAt(offset)) {
    if (field.offset < kExifHeaderBytes || field.bytes() > room) continue;
    room -= field.bytes();
    const uint16_t type = field.type == kExifDirectoryType ? kExifLong : field.type;
    table.entries.push_back({field.tag, type, uint32_t(field.count), field.offset, tiff.bytesOf(field)});
  }
}

void ExifEditor::readThumbnail(ByteSpan exif) {
  const auto offset = size_t(number(kThumbnailOffset));
  const auto length = size_t(number(kThumbnailLength));
  if (offset < kExifHeaderBytes || offset + length > exif.size()) return removeThumbnail();
  append(thumbnail_, exif.subspan(offset, length));
}

std::vector<double> ExifEditor::numbers(ExifTag tag) const {
  const std::vector<Entry>& entries = tables_[tag.directory].entries;
  const auto entry = std::ranges::find(entries, tag.number, &Entry::tag);
  if (entry == entries.end() || entry->type < kExifShort || entry->type > kExifRational) return {};
  const int size = entry->type == kExifShort ? 2 : 4;
  const auto integer = [&](size_t i) { return double(loadInteger(entry->value, i * size, size, order_)); };
  std::vector<double> values(entry->count);
  for (size_t i = 0; i < values.size(); ++i) {
    if (entry->type != kExifRational) {
      values[i] = integer(i);
    } else if (integer(2 * i + 1) != 0) {
      values[i] = integer(2 * i) / integer(2 * i + 1);
    }
  }
  return values;
}

double ExifEditor::number(ExifTag tag) const {
  const std::vector<double> values = numbers(tag);
  return values.size() == 1 ? values[0] : 0;
}

void ExifEditor::set(ExifTag tag, const std::vector<double>& values) {
  const std::vector<double> old = numbers(tag);
  if (old.empty() || old == values) return;
  if (!std::ranges::all_of(values, [](double value) { return value >= 0 && value <= kLargestExifLong; }))
    return remove(tag);
  Entry& entry = *std::ranges::find(tables_[tag.directory].entries, tag.number, &Entry::tag);
  if (entry.type == kExifShort && std::round(std::ranges::max(values)) > UINT16_MAX) entry.type = kExifLong;
  entry = {entry.tag, entry.type, uint32_t(values.size()), 0, {}};
  for (const double value : values) {
    if (entry.type != kExifRational) {
      appendInteger(entry.value, std::llround(value), exifValueBytes(entry.type), order_);
      continue;
    }
    uint64_t denominator = 1'000'000;
    while (value * double(denominator) > kLargestExifLong) denominator /= 10;
    auto numerator = uint64_t(std::llround(value * double(denominator)));
    for (; denominator > 1 && numerator % 10 == 0; denominator /= 10) numerator /= 10;
    appendInteger(entry.value, numerator, 4, order_);
    appendInteger(entry.value, denominator, 4, order_);
  }
}

void ExifEditor::remove(ExifTag tag) {
  std::erase_if(tables_[tag.directory].entries, [&](const Entry& entry) { return entry.tag == tag.number; });
}

void ExifEditor::removeThumbnail() {
  tables_[ExifTag::Thumbnail] = {};
  thumbnail_.clear();
}

void ExifEditor::removePreviews() {
  constexpr size_t kFewestJpegBytes = 64;
  removeThumbnail();
  for (Table& table : tables_) {
    std::erase_if(table.entries, [](const Entry& entry) {
      return entry.value.size() >= kFewestJpegBytes && holdsJpeg(entry.value);
    });
  }
}

void ExifEditor::removeLocation() {
  tables_[ExifTag::Gps] = {};
  for (Table& table : tables_) {
    std::erase_if(table.entries, [](const Entry& entry) {
      return entry.tag == kGpsDirectoryTag || std::ranges::count(kOpaqueExifTags, entry.tag) != 0;
    });
  }
  if (asText(thumbnail_).find(kExifPrefix) != std::string_view::npos) removeThumbnail();
}

Bytes ExifEditor::bytes() const {
  if (tables_[ExifTag::Image].offset == 0) return {};
  Bytes block(2, order_ == ByteOrder::Big ? 'M' : 'I');
  appendInteger(block, 42, 2, order_);
  appendInteger(block, tables_[ExifTag::Image].offset, 4, order_);
  // First all that has a place, so that new values can follow it.
  placeBytes(block, uint64_t(number(kThumbnailOffset)), thumbnail_);
  for (const auto& [offset, entries] : tables_) {
    if (offset != 0) placeBytes(block, offset, Bytes(2 + entries.size() * kExifEntryBytes + 4));
    for (const Entry& entry : entries) {
      if (entry.value.size() > kInlineExifBytes && entry.offset != 0)
        placeBytes(block, entry.offset, entry.value);
    }
  }
  for (const Table& table : tables_) {
    if (table.offset == 0) continue;
    Bytes listing;
    appendInteger(listing, table.entries.size(), 2, order_);
    for (const Entry& entry : table.entries) {
      appendInteger(listing, entry.tag, 2, order_);
      appendInteger(listing, entry.type, 2, order_);
      appendInteger(listing, entry.count, 4, order_);
      if (entry.value.size() <= kInlineExifBytes) {
        append(listing, entry.value);
        listing.resize(listing.size() + kInlineExifBytes - entry.value.size());
        continue;
      }
      const uint64_t offset = entry.offset != 0 ? entry.offset : block.size() + block.size() % 2;
      if (entry.offset == 0) placeBytes(block, offset, entry.value);
      appendInteger(listing, offset, 4, order_);
    }
    appendInteger(listing, &table == &tables_[ExifTag::Image] ? tables_[ExifTag::Thumbnail].offset : 0, 4,
                  order_);
    placeBytes(block, table.offset, listing);
  }
  return block;
}

}  // namespace warpix
