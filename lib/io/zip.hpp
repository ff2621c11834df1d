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

/// An archive's members may take up this many times its size, or the caller's `allowance` if that is more.
constexpr uint64_t kMaxZipInflation = 8;
constexpr uint64_t kZipAllowance = uint64_t(256) << 20;

/// The size of all members together, from the headers alone. More than they may take up is an Error.
uint64_t zipContentBytes(ByteSpan bytes, uint64_t allowance = kZipAllowance);

/// Every member, with its checksum verified. Their size is checked first.
std::vector<ZipMember> readZip(ByteSpan bytes, uint64_t allowance = kZipAllowance);

}  // namespace warpix
