#include "io/zip.hpp"

#include <libdeflate.h>

#include <memory>

#include "core/error.hpp"
#include "io/numbers.hpp"

namespace warpix {
namespace {

constexpr std::string_view kZipLocalMagic = "PK\3\4";
constexpr std::string_view kZipEntryMagic = "PK\1\2";
constexpr std::string_view kZipEndMagic = "PK\5\6";
constexpr size_t kZipLocalBytes = 30;
constexpr size_t kZipEntryBytes = 46;
constexpr size_t kZipEndBytes = 22;
constexpr int kZipStored = 0;
constexpr int kZipDeflated = 8;
/// In a size or an offset, this says that the real one is in a ZIP64 field.
constexpr uint64_t kZipTooLarge = 0xFFFFFFFF;

[[noreturn]] void throwDamagedZip() { throw Error("the archive is damaged or cut short"); }

ByteSpan partOfZip(ByteSpan archive, uint64_t offset, uint64_t size) {
  if (offset == kZipTooLarge || size == kZipTooLarge)
    throw Error("the archive is damaged, or too large: ZIP64 is not supported");
  if (offset > archive.size() || size > archive.size() - offset) throwDamagedZip();
  return archive.subspan(offset, size);
}

/// The fixed fields that start with `magic`.
ByteSpan zipRecord(ByteSpan archive, uint64_t offset, std::string_view magic, size_t size) {
  const ByteSpan record = partOfZip(archive, offset, size);
  if (!asText(record).starts_with(magic)) throwDamagedZip();
  return record;
}

uint64_t zipField(ByteSpan record, size_t offset, int size) {
  return loadInteger(record, offset, size, ByteOrder::Little);
}

void appendZipField(Bytes& record, uint64_t value, int size) {
  appendInteger(record, value, size, ByteOrder::Little);
}

Bytes inflateZipMember(ByteSpan packed, uint64_t size) {
  constexpr uint64_t kBestRatio = 1032;  // Of the deflate format: a larger claim is false.
  if (size > packed.size() * kBestRatio) throwDamagedZip();
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  Bytes contents(size);
  if (libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), contents.data(), size,
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    throwDamagedZip();
  }
  return contents;
}

/// The bytes of the member that an entry of the directory points to. Its size comes from the entry, since
/// NumPy leaves it out of the local header.
ByteSpan packedZipMember(ByteSpan archive, ByteSpan entry, std::string_view name) {
  const uint64_t offset = zipField(entry, 42, 4);
  const ByteSpan local = zipRecord(archive, offset, kZipLocalMagic, kZipLocalBytes);
  if (asText(partOfZip(archive, offset + kZipLocalBytes, zipField(local, 26, 2))) != name) throwDamagedZip();
  return partOfZip(archive, offset + kZipLocalBytes + name.size() + zipField(local, 28, 2),
                   zipField(entry, 20, 4));
}

struct ZipEntry {
  std::string_view name;
  ByteSpan fields;
  ByteSpan packed;
};

std::vector<ZipEntry> zipEntries(ByteSpan archive) {
  const ByteSpan end = zipRecord(archive, asText(archive).rfind(kZipEndMagic, archive.size() - kZipEndBytes),
                                 kZipEndMagic, kZipEndBytes);
  const ByteSpan directory = partOfZip(archive, zipField(end, 16, 4), zipField(end, 12, 4));
  std::vector<ZipEntry> entries;
  for (uint64_t offset = 0; offset < directory.size();) {
    const ByteSpan fields = zipRecord(directory, offset, kZipEntryMagic, kZipEntryBytes);
    const std::string_view name =
        asText(partOfZip(directory, offset + kZipEntryBytes, zipField(fields, 28, 2)));
    entries.push_back({name, fields, packedZipMember(archive, fields, name)});
    offset += kZipEntryBytes + name.size() + zipField(fields, 30, 2) + zipField(fields, 32, 2);
  }
  if (entries.size() != zipField(end, 10, 2)) throwDamagedZip();
  return entries;
}

Bytes unpackZipMember(ByteSpan packed, ByteSpan entry) {
  const uint64_t method = zipField(entry, 10, 2);
  const bool encrypted = (zipField(entry, 8, 2) & 1) != 0;
  if (encrypted || (method != kZipStored && method != kZipDeflated)) {
    throw Error("the archive is encrypted or compressed in a way that NumPy does not write");
  }
  Bytes contents = method == kZipStored ? Bytes(packed.begin(), packed.end())
                                        : inflateZipMember(packed, zipField(entry, 24, 4));
  if (libdeflate_crc32(0, contents.data(), contents.size()) != zipField(entry, 16, 4)) {
    throw Error("the archive is damaged: a checksum is wrong");
  }
  return contents;
}

/// The fields that a member's local header and its entry in the directory share.
Bytes sharedZipFields(const ZipMember& member) {
  constexpr int kVersionNeeded = 20;
  constexpr int kFirstOfJanuary1980 = 1 << 5 | 1;
  Bytes fields;
  for (const int value : {kVersionNeeded, /*flags*/ 0, kZipStored, /*time*/ 0, kFirstOfJanuary1980}) {
    appendZipField(fields, value, 2);
  }
  appendZipField(fields, libdeflate_crc32(0, member.contents.data(), member.contents.size()), 4);
  appendZipField(fields, member.contents.size(), 4);
  appendZipField(fields, member.contents.size(), 4);
  appendZipField(fields, member.name.size(), 2);
  appendZipField(fields, /*extra fields*/ 0, 2);
  return fields;
}

}  // namespace

bool isZip(ByteSpan firstBytes) { return asText(firstBytes).starts_with(kZipLocalMagic); }

void writeZip(ByteSink& sink, const std::vector<ZipMember>& members) {
  Bytes directory;
  uint64_t offset = 0;
  for (const ZipMember& member : members) {
    const Bytes fields = sharedZipFields(member);
    append(directory, asBytes(kZipEntryMagic));
    appendZipField(directory, /*version made by*/ 20, 2);
    append(directory, fields);
    directory.resize(directory.size() + 10);  // No comment, the first disk, no attributes.
    appendZipField(directory, offset, 4);
    append(directory, asBytes(member.name));

    offset += kZipLocalBytes + member.name.size() + member.contents.size();
    if (offset >= kZipTooLarge) throw Error("the archive would be over 4 GiB");
    sink.write(kZipLocalMagic);
    sink.write(fields);
    sink.write(member.name);
    sink.write(member.contents);
  }
  const size_t directoryBytes = directory.size();
  append(directory, asBytes(kZipEndMagic));
  appendZipField(directory, /*disk numbers*/ 0, 4);
  appendZipField(directory, members.size(), 2);
  appendZipField(directory, members.size(), 2);
  appendZipField(directory, directoryBytes, 4);
  appendZipField(directory, offset, 4);
  appendZipField(directory, /*comment*/ 0, 2);
  sink.write(directory);
}

std::vector<std::string> zipMemberNames(ByteSpan archive) {
  std::vector<std::string> names;
  for (const ZipEntry& entry : zipEntries(archive)) names.emplace_back(entry.name);
  return names;
}

std::optional<Bytes> readZipMember(ByteSpan archive, std::string_view name) {
  for (const ZipEntry& entry : zipEntries(archive)) {
    if (entry.name == name) return unpackZipMember(entry.packed, entry.fields);
  }
  return std::nullopt;
}

}  // namespace warpix
