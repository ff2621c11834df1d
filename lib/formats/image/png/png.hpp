// What PNG's reader and writer share.
#pragma once

#include "formats/image/codec.hpp"

namespace warpix {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// The bits of the colour type.
constexpr int kPngPaletteBit = 1;
constexpr int kPngColourBit = 2;
constexpr int kPngAlphaBit = 4;

struct PngColourChunk {
  std::string_view type;
  size_t size;
  Bytes ColourTags::*content;
};

constexpr PngColourChunk kPngColourChunks[] = {{"cICP", 4, &ColourTags::codePoints},
                                               {"sRGB", 1, &ColourTags::srgb},
                                               {"gAMA", 4, &ColourTags::gamma},
                                               {"cHRM", 32, &ColourTags::chromaticities}};

void encodePng(const Image& page, const Metadata& metadata, const EncoderContext& to);
void encodePngsOnDevice(Stream& stream, const WriteOptions& options, std::span<const PageToEncode> pages,
                        const FileTaker& take);

}  // namespace warpix
