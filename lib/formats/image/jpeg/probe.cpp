#include "formats/image/jpeg/probe.hpp"

#include "formats/image/jpeg/jpeg.hpp"
#include "kernels/common/hash.hpp"

namespace warpix {
namespace {

uint8_t probeSample(int x, int y, int channel) {
  const auto noise = uint8_t(hashOf(y, 4 * x + channel));
  const int kind = (x / 20 + y / 20) % 3;
  return kind == 0 ? uint8_t(x * (channel + 1) + y) : kind == 1 ? noise : uint8_t(noise % 2 * 255);
}

struct ProbeCompressor {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  unsigned char* file = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): libjpeg's type.

  ProbeCompressor() {
    codec.err = jpeg_std_error(&errors);
    errors.error_exit = throwJpegError;
    jpeg_create_compress(&codec);
  }
  ProbeCompressor(const ProbeCompressor&) = delete;
  ProbeCompressor& operator=(const ProbeCompressor&) = delete;
  ~ProbeCompressor() { jpeg_destroy_compress(&codec); }
};

}  // namespace

Bytes makeProbeJpeg(const ProbeJpeg& probe) {
  const ImageShape& shape = probe.layout.shape;
  // More than any scan takes, so that libjpeg allocates no file of its own.
  Bytes file(4096 + 8 * size_t(shape.width + 16) * size_t(shape.height + 16) * size_t(shape.channels));
  ProbeCompressor compressor;
  compressor.file = file.data();
  compressor.size = file.size();
  jpeg_compress_struct& codec = compressor.codec;
  jpeg_mem_dest(&codec, &compressor.file, &compressor.size);
  codec.image_width = shape.width;
  codec.image_height = shape.height;
  codec.input_components = shape.channels;
  codec.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, probe.quality, TRUE);
  codec.comp_info->h_samp_factor = probe.layout.chromaStepX;
  codec.comp_info->v_samp_factor = probe.layout.chromaStepY;
  codec.restart_interval = probe.restartInterval;
  codec.optimize_coding = probe.optimized ? TRUE : FALSE;
  jpeg_start_compress(&codec, TRUE);
  Bytes samples(shape.rowBytes());
  for (int y = 0; y < shape.height; ++y) {
    for (int i = 0; i < int(samples.size()); ++i)
      samples[i] = probeSample(i / shape.channels, y, i % shape.channels);
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  file.resize(compressor.size);
  return file;
}

}  // namespace warpix
