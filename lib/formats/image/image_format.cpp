#include "formats/image/image_format.hpp"

#include <array>
#include <map>

#include "core/text.hpp"
#include "formats/image/codec.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

/// AVIF is a kind of HEIF, and so comes before it. TGA has no signature, so it is tried last.
constexpr std::array kImageFormats = {&kPngFormat,  &kJpegFormat, &kTiffFormat, &kWebpFormat, &kNpyFormat,
                                      &kPnmFormat,  &kPbmFormat,  &kPgmFormat,  &kPpmFormat,  &kPamFormat,
                                      &kPfmFormat,  &kBmpFormat,  &kHdrFormat,  &kGifFormat,  &kPsdFormat,
                                      &kAvifFormat, &kHeicFormat, &kTgaFormat};

}  // namespace

const ImageFormat* findImageFormat(std::string_view nameOrExtension) {
  static const auto kByExtension = [] {
    std::map<std::string_view, const ImageFormat*> formats;
    for (const ImageFormat* format : kImageFormats) {
      formats.emplace(format->name, format);
      for (const std::string_view other : wordsOf(format->otherExtensions, " "))
        formats.emplace(other, format);
    }
    return formats;
  }();
  const auto found = kByExtension.find(lowerCase(nameOrExtension));
  return found == kByExtension.end() ? nullptr : found->second;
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
