#include "formats/image/appended.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warpix {

void throwRunOfFrames(std::string_view format) {
  throw Error("a run of {} frames is not read; split it, or use PNM, PAM or NPY (ffmpeg: -c:v ppm)", format);
}

ByteSpan picturesAfterJpeg(ByteSpan file) {
  constexpr uint8_t kFirstSegment = 0xC0, kFirstRestart = 0xD0, kEnd = 0xD9, kFill = 0xFF;
  const std::string_view text = asText(file);
  // Segments are stepped over, since a thumbnail in one has an end marker of its own.
  for (size_t at = text.find('\xFF'); at < file.size() && at + 4 <= file.size(); at = text.find('\xFF', at)) {
    const uint8_t marker = file[++at];
    if (marker == kEnd) return file.subspan(std::min(text.find(kJpegStart, at), file.size()));
    if (marker >= kFirstSegment && marker != kFill && (marker < kFirstRestart || marker > kEnd))
      at += 1 + (size_t(file[at + 1]) << 8 | file[at + 2]);
  }
  return {};
}

}  // namespace warpix
