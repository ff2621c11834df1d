// From pixels on a device to a file in host memory.
#include <png.h>

#include "apps/bench/bench.hpp"
#include "formats/image/image_file.hpp"
#include "kernels/common/hash.hpp"
#include "tests/support/flat_images.hpp"

namespace warpix::bench {
namespace {

/// Shading under grain, which compresses about as well as a photograph.
Image grainyFrame(int width, int height) {
  Image image({width, height, 3});
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const uint64_t grain = hashOf(y, x);
      for (int c = 0; c < 3; ++c) {
        image.row(y)[3 * x + c] = uint8_t((x + (c + 1) * y) / 24 + grain % 12 + (grain >> (8 + 2 * c) & 3));
      }
    }
  }
  return image;
}

double libpngSeconds(Stream& cpu, const Image& frame) {
  const Buffer file(2 * frame.shape().storageBytes());
  const auto write = [&](int) {
    png_image writer{.version = PNG_IMAGE_VERSION,
                     .width = unsigned(frame.width()),
                     .height = unsigned(frame.height()),
                     .format = PNG_FORMAT_RGB,
                     .flags = PNG_IMAGE_FLAG_FAST};
    size_t size = file.size();
    png_image_write_to_memory(&writer, file.data(), &size, 0, frame.row(0), int(frame.shape().stride()),
                              nullptr);
  };
  return Bench::time(cpu, write, 1);
}

/// Drops the bytes, so that only the encoder is timed.
class DiscardingSink final : public ByteSink {
  void writeAt(uint64_t /*position*/, ByteSpan /*bytes*/) override {}
  void readAt(uint64_t /*position*/, std::span<uint8_t> /*to*/) override {}
};

/// For each of a batch of `count`.
double encoderSeconds(Stream& stream, const char* name, const Image& frame, int count = 1) {
  const ImageFormat& format = *findImageFormat(name);
  const Metadata none;
  std::vector<Image> images(count);
  std::vector<PageToEncode> pages;
  for (Image& image : images) {
    image = stream.copyToDevice(frame);
    pages.push_back({&image, &none});
  }
  const auto write = [&](int) {
    if (stream.onGpu())
      return encodeOnDevice(stream, format, {}, pages, [](size_t, std::span<const ByteSpan>) {});
    DiscardingSink sink;
    for (const Image& image : images) ImageWriter(format, sink, {}, stream.threads()).write(image);
  };
  return Bench::time(stream, write, 1) / count;
}

struct EncoderRow {
  const char* format;
  const char* work;
  int width, height, count;
};

constexpr EncoderRow kGpuEncoderRows[] = {{"jpg", "1080p to host", 1920, 1080, 1},
                                          {"jpg", "1080p to host, 16 at once", 1920, 1080, 16},
                                          {"jpg", "224x168 to host, 128 at once", 224, 168, 128},
                                          {"png", "1080p to host", 1920, 1080, 1},
                                          {"png", "1080p to host, 4 at once", 1920, 1080, 4},
                                          {"png", "224x168 to host, 128 at once", 224, 168, 128}};

struct FlatRow {
  const char* name;
  Image (*make)();
};

constexpr FlatRow kFlatRows[] = {{"mask",
                                  [] {
                                    return test::labelMask({1920, 1080}, 1);
                                  }},
                                 {"drawing",
                                  [] {
                                    return test::lineDrawing({1920, 1080, 3}, 1, true);
                                  }},
                                 {"screenshot", [] {
                                    return test::screenshot({1920, 1080, 3}, 1);
                                  }}};

void reportFlatImages(Bench& bench) {
  Stream& oneCore = bench.oneCore();
  for (const FlatRow& row : kFlatRows) {
    const std::string work = std::string("encode png 1080p ") + row.name;
    if (const std::string name = "cpu " + work + ", one core"; bench.wants(name)) {
      const Image frame = row.make();
      const double peer = Bench::time(
          oneCore, [&](int) { test::libpngDefaultSize(frame); }, 1);
      bench.report({name, encoderSeconds(oneCore, "png", frame), "libpng, default", peer});
    }
    if (const std::string name = "gpu " + work + " to host"; bench.gpu() != nullptr && bench.wants(name)) {
      const Image frame = row.make();
      bench.report({name, encoderSeconds(*bench.gpu(), "png", frame), "the CPU path",
                    encoderSeconds(bench.cpu(), "png", frame)});
    }
  }
}

const Suite kEncodersSuite("encoders", [](Bench& bench) {
  Stream& oneCore = bench.oneCore();
  if (const std::string name = "cpu encode png 1080p, one core"; bench.wants(name)) {
    const Image frame = grainyFrame(1920, 1080);
    bench.report(
        {name, encoderSeconds(oneCore, "png", frame), "libpng, fast", libpngSeconds(oneCore, frame)});
  }
  for (const auto& [format, work, width, height, count] : kGpuEncoderRows) {
    const std::string name = std::string("gpu encode ") + format + " " + work;
    if (bench.gpu() == nullptr || !bench.wants(name)) continue;
    const Image frame = grainyFrame(width, height);
    bench.report({name, encoderSeconds(*bench.gpu(), format, frame, count), "the CPU path, one core",
                  encoderSeconds(oneCore, format, frame)});
  }
  reportFlatImages(bench);
});

}  // namespace
}  // namespace warpix::bench
