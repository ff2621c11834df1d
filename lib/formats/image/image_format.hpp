// The image formats, and what each can hold.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/image_view.hpp"

namespace warpix {

struct ImageFormat;

/// The format that -f or a file's extension (without the dot, in any letter case) names, or null.
const ImageFormat* findImageFormat(std::string_view nameOrExtension);

/// For such an extension, the images that warpix cannot read: "JPEG 2000", "JPEG XL", "EXR", "raw" or
/// "DICOM". Empty for any other.
std::string_view unreadImageKind(std::string_view extension);

/// Such as "jpg": the name for -f, and the extension of files written under it.
std::string_view nameOf(const ImageFormat& format);

/// False for the formats that are only read.
bool isWritable(const ImageFormat& format);

/// Whether the format stores f32 samples exactly.
bool holdsExactFloats(const ImageFormat& format);

/// Whether its writer seeks in the sink, which then cannot be a pipe.
bool seeksWhileWriting(const ImageFormat& format);

struct CodecDescription {
  std::string name;
  bool writable;
  /// With its version, such as "libjpeg-turbo 2.1.5", or "built in".
  std::string library;
};

/// For `warpix info` and for messages.
std::vector<CodecDescription> describeCodecs();

}  // namespace warpix
