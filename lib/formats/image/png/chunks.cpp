#include "formats/image/png/chunks.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "formats/image/appended.hpp"

namespace warpix {

bool StoredPngChunk::hasRightChecksum() const {
  return libdeflate_crc32(0, type.data(), content.size() + 4) == checksum;
}

bool StoredPngChunk::bearsOnPixels() const {
  return isCritical() || type == "tRNS" ||
         libdeflate_crc32(libdeflate_crc32(0, "tRNS", 4), content.data(), content.size()) == checksum;
}

std::vector<StoredPngChunk> listPngChunks(ByteSpan file) {
  constexpr std::string_view kEnd("\0\0\0\0IEND\xAE\x42\x60\x82", 12);
  std::vector<StoredPngChunk> chunks;
  for (size_t at = kPngSignature.size(); chunks.empty() || chunks.back().type != "IEND";) {
    const std::string_view rest = asText(file.subspan(at));
    if (rest.size() < kEnd.size() && kEnd.starts_with(rest) && !chunks.empty()) break;
    const uint64_t size = loadInteger(file, at, 4, ByteOrder::Big);
    const auto checksum = uint32_t(loadInteger(file, at + 8 + size, 4, ByteOrder::Big));
    chunks.push_back({asText(file.subspan(at + 4, 4)), file.subspan(at + 8, size), checksum});
    at += size + 12;
    if (chunks.back().type == "IEND" && asText(file.subspan(at)).starts_with(kPngSignature))
      throwRunOfFrames("PNG");
  }
  return chunks;
}

bool hasRegularPngChunks(std::span<const StoredPngChunk> chunks) {
  const auto isLetter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  int dataRuns = 0;
  for (size_t i = 1; i < chunks.size(); ++i) {
    if (chunks[i].type == "IHDR" || !std::ranges::all_of(chunks[i].type, isLetter)) return false;
    if (chunks[i].type == "IDAT" && chunks[i - 1].type != "IDAT") ++dataRuns;
  }
  return dataRuns == 1 && chunks.back().type == "IEND";
}

void addToPngPalette(const StoredPngChunk& chunk, Bytes& palette) {
  const ByteSpan values = chunk.content;
  if (chunk.type == "PLTE") {
    for (size_t at = 0; at + 3 <= values.size() && palette.size() < 4 * kPaletteEntries; at += 3)
      palette.insert(palette.end(), {values[at], values[at + 1], values[at + 2], 255});
  } else {
    for (size_t i = 0; i < std::min(values.size(), palette.size() / 4); ++i) palette[4 * i + 3] = values[i];
  }
}

}  // namespace warpix
