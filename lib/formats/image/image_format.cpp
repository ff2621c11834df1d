#include "formats/image/image_format.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/image/codec.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// TGA has no signature, so it is tried last.
constexpr std::array kImageFormats = {&kPngFormat, &kJpegFormat, &kTiffFormat, &kWebpFormat,
                                      &kNpyFormat, &kPnmFormat,  &kPbmFormat,  &kPgmFormat,
                                      &kPpmFormat, &kPamFormat,  &kPfmFormat,  &kBmpFormat,
                                      &kHdrFormat, &kGifFormat,  &kPsdFormat,  &kTgaFormat};

}  // namespace

const ImageFormat* findImageFormat(std::string_view nameOrExtension) {
  const std::string wanted = lowerCase(nameOrExtension);
  for (const ImageFormat* format : kImageFormats) {
    if (format->name == wanted || std::ranges::count(wordsOf(format->otherExtensions, " "), wanted) != 0)
      return format;
  }
  return nullptr;
}

const ImageFormat* recogniseImageFormat(ByteSpan firstBytes) {
  for (const ImageFormat* format : kImageFormats) {
    if (format->recognises != nullptr && format->recognises(firstBytes)) return format;
  }
  return nullptr;
}

std::string_view nameOf(const ImageFormat& format) { return format.name; }

bool isWritable(const ImageFormat& format) { return format.makeEncoder != nullptr; }

bool holdsExactFloats(const ImageFormat& format) {
  return format.has(kHoldsFloat) && !format.has(kRoundsFloat);
}

bool seeksWhileWriting(const ImageFormat& format) { return format.has(kSeeksWhileWriting); }

std::vector<CodecDescription> describeCodecs() {
  std::vector<CodecDescription> codecs;
  codecs.reserve(kImageFormats.size());
  for (const ImageFormat* format : kImageFormats) {
    codecs.push_back({std::string(format->name), isWritable(*format),
                      format->library != nullptr ? format->library() : "built in"});
  }
  return codecs;
}

}  // namespace warpix
