// Wraps stb_image and stb_image_write so that cut files are Errors, as in the other codecs.
#pragma once

#include "formats/image/codec.hpp"

namespace warpix {

std::string stbLibrary();

/// For formats whose readHeader() has made sure that stb takes the file, and reads it rightly.
class StbDecoder : public Decoder {
 public:
  StbDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}
  void decode(Image& page) override { decodeWithStb(file_, page); }

 protected:
  /// stb invents the pixels that a cut file lacks; here that is an Error.
  static void decodeWithStb(ByteSpan file, Image& page);

  ByteSpan file() const { return file_; }
  const ReadOptions& options() const { return options_; }
  /// As stb reads it from the header.
  ImageShape shapeFromStb(SampleType type) const;

 private:
  ByteSpan file_;
  ReadOptions options_;
};

/// TGA for 8-bit images, and Radiance HDR for float ones.
void encodeWithStb(const Image& page, const Metadata& metadata, const EncoderContext& to);

}  // namespace warpix
