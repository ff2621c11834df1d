// The device's PNG decoder without its judgement of what pays, and libpng as its reference.
#pragma once

#include <png.h>
#include <zlib.h>

#include "formats/image/exif.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/png/device_decoder.hpp"

namespace warpix::test {

/// Makes the CRC-32 of each chunk right, so that damage reaches what lies behind it.
inline Bytes withRightPngChecksums(Bytes file) {
  for (size_t at = 8; at + 12 <= file.size();) {
    const size_t size = loadInteger(file, at, 4, ByteOrder::Big);
    if (at + size + 12 > file.size()) break;
    Bytes checksum;
    appendInteger(checksum, crc32(0, &file[at + 4], size + 4), 4, ByteOrder::Big);
    std::copy(checksum.begin(), checksum.end(), &file[at + 8 + size]);
    at += size + 12;
  }
  return file;
}

/// Throws an Error if the header is refused.
struct OpenPng {
  ByteSpan file;
  ImageShape shape;
  std::vector<StoredPngChunk> chunks;
  int orientation = kUpright;
  std::optional<Image> image;

  OpenPng(ByteSpan bytes, const ReadOptions& options)
      : file(bytes), shape(ImageReader(ByteSource(file), options).shape()), chunks(listPngChunks(file)) {
    for (const StoredPngChunk& chunk : chunks) {
      if (chunk.type != "eXIf") continue;
      Bytes exif = withoutExifPrefix(chunk.content);
      orientation = takeOrientation(exif);
    }
  }

  DevicePng forDevice() { return {chunks, shape, orientation, image}; }

  /// For a file that is not interlaced.
  Image readByLibpng() const {
    struct Reader {
      png_structp png = png_create_read_struct(
          PNG_LIBPNG_VER_STRING, nullptr,
          [](png_structp, const char* message) { throw Error("{}", message); },
          [](png_structp, const char*) {});
      png_infop info = png_create_info_struct(png);
      ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
    } reader;
    ByteSource source(file);
    png_set_read_fn(reader.png, &source, [](png_structp png, png_bytep to, size_t count) {
      static_cast<ByteSource*>(png_get_io_ptr(png))->read(to, count);
    });
    png_set_keep_unknown_chunks(reader.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(reader.png, reader.info);
    const bool indexed = png_get_color_type(reader.png, reader.info) == PNG_COLOR_TYPE_PALETTE;
    if (!indexed || shape.kind != ChannelKind::Labels) png_set_expand(reader.png);
    png_set_swap(reader.png);
    png_read_update_info(reader.png, reader.info);
    Image stored(uprightShape(shape, orientation));
    if (png_get_rowbytes(reader.png, reader.info) != stored.shape().rowBytes()) throw Error("other channels");
    for (int y = 0; y < stored.height(); ++y) png_read_row(reader.png, stored.row(y), nullptr);
    png_read_end(reader.png, nullptr);
    return orientation == kUpright ? std::move(stored) : uprightCopy(stored, orientation);
  }
};

}  // namespace warpix::test
