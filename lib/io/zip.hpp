// The part of the ZIP format that NumPy's .npz files use: named members, stored or deflated, under 4 GiB.
// It is written here because it is far smaller than the glue that a ZIP library would need. Failures are
// Errors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/byte_sink.hpp"

namespace warpix {

constexpr size_t kZipMagicBytes = 4;
bool isZip(ByteSpan firstBytes);

struct ZipMember {
  std::string name;
  std::string contents;
};

/// Stores the members uncompressed, all with the format's earliest date.
void writeZip(ByteSink& sink, const std::vector<ZipMember>& members);

/// In the order of the archive's directory.
std::vector<std::string> zipMemberNames(ByteSpan archive);

/// The contents of a member, whose checksum is right, or nothing if the archive has none of that name.
std::optional<Bytes> readZipMember(ByteSpan archive, std::string_view name);

}  // namespace warpix
