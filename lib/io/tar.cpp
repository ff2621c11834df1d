#include "io/tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>

#include "core/error.hpp"

namespace warpix {
namespace {

constexpr size_t kTarBlock = 512;

/// Gives libarchive the headers, and lets it pass over the members' bytes unread.
struct HeaderReader {
  const ByteSource& tar;
  uint64_t position = 0;
  /// Enough for a pax header and the plain one after it.
  std::array<uint8_t, 4 * kTarBlock> block = {};

  static la_ssize_t read(archive* /*archive*/, void* self, const void** bytes) noexcept try {
    auto& [tar, position, block] = *static_cast<HeaderReader*>(self);
    const size_t count = tar.readAt(position, block);
    position += count;
    *bytes = block.data();
    return la_ssize_t(count);
  } catch (const Error&) {
    return ARCHIVE_FATAL;
  }

  static la_int64_t skip(archive* /*archive*/, void* self, la_int64_t count) noexcept {
    static_cast<HeaderReader*>(self)->position += count;
    return count;
  }
};

const char* problemOfMember(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) == AE_IFLNK)
    return "a link, which is not followed in an archive; pack it with tar --dereference --hard-dereference";
  if (archive_entry_filetype(entry) != AE_IFREG) return "not a regular file";
  return archive_entry_sparse_count(entry) != 0 ? "stored with holes; pack it without --sparse" : "";
}

}  // namespace

TarIndex listTar(const ByteSource& tar) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  archive_read_support_format_tar(reader.get());
  HeaderReader headers{tar};
  if (archive_read_open2(reader.get(), &headers, nullptr, HeaderReader::read, HeaderReader::skip, nullptr) !=
      ARCHIVE_OK)
    return {.damage = "not a tar archive, or a compressed one, which has to be decompressed first"};

  TarIndex index;
  archive_entry* entry = nullptr;
  int status = 0;
  // It warns of a pax name beyond ASCII, and then gives its bytes as they are.
  while ((status = archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const char* name = archive_entry_pathname(entry);
    index.members.push_back({name == nullptr ? "" : name, uint64_t(archive_filter_bytes(reader.get(), 0)),
                             uint64_t(archive_entry_size(entry)), problemOfMember(entry)});
  }
  // An archive ends with blocks of zeros, so one that is cut between two members shows too.
  const auto last = uint64_t(archive_read_header_position(reader.get()));
  std::array<uint8_t, 2 * kTarBlock> end = {};
  const size_t found = tar.readAt(last, end);
  if (status == ARCHIVE_EOF && found >= kTarBlock && end == decltype(end){}) return index;
  index.damage = found < end.size() ? "the archive is cut short"
                                    : fmt::format("the archive is damaged or cut short after byte {}", last);
  return index;
}

TarWriter::TarWriter(ByteSink& sink) : sink_(sink), archive_(archive_write_new(), archive_write_free) {
  if (!archive_) throw std::bad_alloc();
  const auto append = [](archive* /*archive*/, void* pending, const void* bytes, size_t count) -> la_ssize_t {
    try {
      static_cast<std::string*>(pending)->append(static_cast<const char*>(bytes), count);
      return la_ssize_t(count);
    } catch (const std::bad_alloc&) {
      return ARCHIVE_FATAL;
    }
  };
  check(archive_write_set_format_gnutar(archive_.get()));
  check(archive_write_set_bytes_per_block(archive_.get(), 0));
  check(archive_write_open(archive_.get(), &pending_, nullptr, append, nullptr));
}

void TarWriter::add(const std::string& name, ByteSource contents) {
  // The start of 2000. Some tools take 0 for an error.
  constexpr time_t kTime = 946'684'800;
  constexpr size_t kPiece = size_t(256) << 10;
  constexpr size_t kFlushedBytes = size_t(2) << 20;
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!entry) throw std::bad_alloc();
  const uint64_t size = contents.size().value();
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_mtime(entry.get(), kTime, 0);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_size(entry.get(), la_int64_t(size));
  check(archive_write_header(archive_.get(), entry.get()));
  while (contents.position() < size) {
    const ByteSpan piece = contents.peek(kPiece);
    if (piece.empty()) throwCutShort();
    check(archive_write_data(archive_.get(), piece.data(), piece.size()));
    contents.skip(piece.size());
    if (pending_.size() >= kFlushedBytes) flush();
  }
}

void TarWriter::finish() {
  check(archive_write_close(archive_.get()));
  flush();
}

void TarWriter::check(int64_t status) const {
  if (status >= 0) return;
  const char* cause = archive_error_string(archive_.get());
  throw Error("cannot write the archive: {}", cause == nullptr ? "out of memory" : cause);
}

void TarWriter::flush() {
  sink_.write(pending_);
  pending_.clear();
}

}  // namespace warpix
