// ZIP archives in memory, such as NumPy's .npz files, through libarchive. Failures are Errors.
#pragma once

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

/// Stores the members uncompressed and without time stamps, so equal members give equal bytes.
void writeZip(ByteSink& sink, const std::vector<ZipMember>& members);

/// Every member, with its checksum verified. Memory grows with the data, not with the sizes that it claims.
std::vector<ZipMember> readZip(ByteSpan bytes);

}  // namespace warpix
