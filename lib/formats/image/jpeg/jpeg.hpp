// What JPEG's reader and writer share.
#pragma once

// jpeglib.h needs FILE and size_t first.
#include <cstdio>

#include <jpeglib.h>

#include "formats/image/codec.hpp"

namespace warpix {

constexpr int kJpegExifMarker = JPEG_APP0 + 1;
constexpr int kJpegIccMarker = JPEG_APP0 + 2;

/// libjpeg's error_exit. The Error unwinds through the library, whose memory the owner then frees.
[[noreturn]] void throwJpegError(j_common_ptr codec);

void encodeJpeg(const Image& page, const Metadata& metadata, const EncoderContext& to);
void encodeJpegsOnDevice(Stream& stream, const WriteOptions& options, std::span<const PageToEncode> pages,
                         const FileTaker& take);
uint64_t jpegDeviceEncodingBytes(const ImageShape& shape);

}  // namespace warpix
