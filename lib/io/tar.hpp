// Uncompressed tar archives. Their members are listed first, and then read in place, by any thread.
#pragma once

#include <memory>

#include "io/byte_sink.hpp"

struct archive;

namespace warpix {

struct TarMember {
  /// As stored.
  std::string name;
  /// Of its bytes, for ByteSource::part().
  uint64_t offset = 0;
  uint64_t size = 0;
  /// If not empty, why it is no plain file.
  std::string problem;
};

struct TarIndex {
  /// In the archive's order, without its folders.
  std::vector<TarMember> members;
  /// If not empty, why there may be more members.
  std::string damage;
};

/// The source is a regular file.
TarIndex listTar(const ByteSource& tar);

/// Writes GNU's format, with one owner, mode and time for all members, so that every run gives the same
/// bytes.
class TarWriter {
 public:
  explicit TarWriter(ByteSink& sink);

  /// Copies all of the source, whose size is known.
  void add(const std::string& name, ByteSource contents);
  /// Call it once, after the last member.
  void finish();

 private:
  void check(int64_t status) const;
  void flush();

  ByteSink& sink_;
  /// libarchive writes here, because the sink's exceptions must not pass through C code.
  std::string pending_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace warpix
