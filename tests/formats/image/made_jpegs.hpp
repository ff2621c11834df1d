// JPEG files made by libjpeg, with settings that warpix's writer does not offer.
#pragma once

#include <functional>

#include "formats/image/jpeg/jpeg.hpp"

namespace warpix::test {

using JpegSettings = std::function<void(jpeg_compress_struct&)>;

/// `write` compresses with a codec that has the defaults for the shape, and then the settings.
inline Bytes jpegFrom(const ImageShape& shape, const JpegSettings& settings, const JpegSettings& write) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{.err = jpeg_std_error(&errors)};
  errors.error_exit = throwJpegError;
  jpeg_create_compress(&codec);
  unsigned char* memory = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): libjpeg's type.
  jpeg_mem_dest(&codec, &memory, &size);
  codec.image_width = shape.width;
  codec.image_height = shape.height;
  codec.input_components = shape.channels;
  codec.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  if (settings) settings(codec);
  write(codec);
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(memory, std::free);
  return {memory, memory + size};
}

inline Bytes jpegOf(const Image& image, const JpegSettings& settings = {}) {
  return jpegFrom(image.shape(), settings, [&](jpeg_compress_struct& codec) {
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < image.height(); ++y) {
      JSAMPROW row = image.view().row(y);
      jpeg_write_scanlines(&codec, &row, 1);
    }
  });
}

/// A grey file of one block, with these quantised coefficients in row order, and one quantiser for all.
inline Bytes jpegOfBlock(std::span<const int16_t, 64> coefficients, int quantiser) {
  const auto settings = [&](jpeg_compress_struct& codec) {
    std::fill_n(codec.quant_tbl_ptrs[0]->quantval, 64, quantiser);
  };
  jvirt_barray_ptr blocks = nullptr;
  return jpegFrom({8, 8}, settings, [&](jpeg_compress_struct& codec) {
    auto* common = reinterpret_cast<j_common_ptr>(&codec);
    blocks = codec.mem->request_virt_barray(common, JPOOL_IMAGE, TRUE, 1, 1, 1);
    jpeg_write_coefficients(&codec, &blocks);
    std::copy(coefficients.begin(), coefficients.end(),
              codec.mem->access_virt_barray(common, blocks, 0, 1, TRUE)[0][0]);
  });
}

inline Bytes withExifOrientation(Bytes file, uint8_t orientation) {
  const Bytes segment = {0xFF, 0xE1, 0,    34, 'E', 'x', 'i', 'f', 0, 0, 'I',         'I', 42, 0, 8, 0, 0, 0,
                         1,    0,    0x12, 1,  3,   0,   1,   0,   0, 0, orientation, 0,   0,  0, 0, 0, 0, 0};
  file.insert(file.begin() + 2, segment.begin(), segment.end());
  return file;
}

}  // namespace warpix::test
