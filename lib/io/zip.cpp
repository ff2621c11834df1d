#include "io/zip.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>

#include "core/error.hpp"

namespace warpix {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

[[noreturn]] void throwDamagedZip() { throw Error("the archive is damaged or cut short"); }

/// libarchive converts names to the thread's locale, and the "C" locale would lose those beyond ASCII.
int readZipHeader(archive* zip, archive_entry** entry) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(kUtf8);
  const int status = archive_read_next_header(zip, entry);
  uselocale(previous);
  return status;
}

Archive openZip(ByteSpan bytes) {
  Archive zip(archive_read_new(), archive_read_free);
  if (!zip) throw std::bad_alloc();
  // The seekable reader needs the central directory, so it notices a file that is cut between members.
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_memory(zip.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) throwDamagedZip();
  return zip;
}

}  // namespace

bool isZip(ByteSpan firstBytes) { return asText(firstBytes).starts_with("PK\3\4"); }

void writeZip(ByteSink& sink, const std::vector<ZipMember>& members) {
  // The sink is written afterwards, because its exceptions must not pass through C code.
  constexpr size_t kRoomForHeaders = 512;
  size_t capacity = kRoomForHeaders;
  for (const auto& [name, contents] : members)
    capacity += kRoomForHeaders + 2 * name.size() + contents.size();
  Bytes bytes(capacity);
  size_t size = 0;
  const Archive zip(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!zip || !entry) throw std::bad_alloc();
  const auto check = [&](la_ssize_t status) {
    if (status < 0) throw Error("cannot write the archive: {}", archive_error_string(zip.get()));
  };
  check(archive_write_set_format_zip(zip.get()));
  check(archive_write_zip_set_compression_store(zip.get()));
  check(archive_write_set_bytes_per_block(zip.get(), 0));
  check(archive_write_open_memory(zip.get(), bytes.data(), bytes.size(), &size));
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  for (const auto& [name, contents] : members) {
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_size(entry.get(), la_int64_t(contents.size()));
    check(archive_write_header(zip.get(), entry.get()));
    // One call may take only 2 GiB.
    for (std::string_view rest = contents; !rest.empty();) {
      const la_ssize_t written = archive_write_data(zip.get(), rest.data(), rest.size());
      check(written);
      rest.remove_prefix(written);
    }
  }
  check(archive_write_close(zip.get()));
  sink.write(ByteSpan(bytes).first(size));
}

uint64_t zipContentBytes(ByteSpan bytes, uint64_t allowance) {
  constexpr uint64_t kBestDeflateRatio = 1032;
  const Archive zip = openZip(bytes);
  uint64_t total = 0;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = readZipHeader(zip.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK) throwDamagedZip();
    const auto size = uint64_t(archive_entry_size(entry));
    if (size > bytes.size() * kBestDeflateRatio - total)
      throw Error("the archive is damaged, or compressed in a way that NumPy does not write");
    total += size;
  }
  const uint64_t limit = std::max(allowance, kMaxZipInflation * bytes.size());
  if (total > limit) {
    throw Error("the archive inflates to {} MiB, over the limit of {} MiB; save it without compression",
                total >> 20, limit >> 20);
  }
  return total;
}

std::vector<ZipMember> readZip(ByteSpan bytes, uint64_t allowance) {
  zipContentBytes(bytes, allowance);
  const Archive zip = openZip(bytes);
  std::vector<ZipMember> members;
  archive_entry* entry = nullptr;
  size_t copy = std::string_view::npos;
  for (int status = 0; (status = readZipHeader(zip.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr) throwDamagedZip();
    ZipMember member{archive_entry_pathname(entry)};
    // No checksum covers a name, and libarchive does not compare it with its copy in the central directory.
    // The directory is usually in the members' order, so the search goes on from the last name.
    copy = asText(bytes).find(member.name, copy);
    if (copy == std::string_view::npos) copy = asText(bytes).rfind(member.name);
    if (copy == std::string_view::npos || la_int64_t(copy) < archive_filter_bytes(zip.get(), 0))
      throwDamagedZip();

    auto room = size_t(archive_entry_size(entry));
    member.contents.reserve(room);
    const void* block = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    while ((status = archive_read_data_block(zip.get(), &block, &size, &offset)) == ARCHIVE_OK &&
           size <= room) {
      member.contents.append(static_cast<const char*>(block), size);
      room -= size;
    }
    if (archive_entry_is_encrypted(entry) != 0) throw Error("the archive is encrypted");
    const char* cause = archive_error_string(zip.get());
    if (cause != nullptr && std::string_view(cause).starts_with("ZIP bad CRC"))
      throw Error("the archive is damaged: a checksum is wrong");
    if (status != ARCHIVE_EOF) throwDamagedZip();
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace warpix
