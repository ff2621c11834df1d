// The reference is libpng, with zlib beneath it, which checks the codes and both checksums.
#include <png.h>

#include <bit>

#include "formats/image/huffman.hpp"
#include "tests/formats/image/encoding.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(PngEncoder);

Image readByLibpng(std::string_view file, const ImageShape& shape) {
  const auto refuse = [](png_structp, png_const_charp message) { throw Error("libpng: {}", message); };
  struct Reader {
    png_structp png;
    png_infop info = png_create_info_struct(png);
    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
  } const reader{png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse, refuse)};
  png_set_read_fn(reader.png, &file, [](png_structp png, png_bytep to, size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (rest.copy(reinterpret_cast<char*>(to), count) != count) png_error(png, "cut short");
    rest.remove_prefix(count);
  });
  png_read_info(reader.png, reader.info);
  if (png_get_rowbytes(reader.png, reader.info) != shape.rowBytes()) png_error(reader.png, "other rows");
  png_set_swap(reader.png);
  Image image(shape);
  for (int y = 0; y < shape.height; ++y) png_read_row(reader.png, image.row(y), nullptr);
  png_read_end(reader.png, nullptr);
  return image;
}

testing::AssertionResult libpngReads(const std::string& file, const Image& image) {
  const Image read = readByLibpng(file, image.shape());
  for (int y = 0; y < image.height(); ++y) {
    if (std::memcmp(read.row(y), image.row(y), image.shape().rowBytes()) != 0) return sameBytes(read, image);
  }
  return testing::AssertionSuccess();
}

TEST_P(PngEncoder, WritesTheSameValidFileForEveryLayoutAndSize) {
  uint64_t seed = 0;
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const int width : {1, 2, 3, 7, 8, 9, 31, 32, 33, 64, 85, 86, 255, 256, 257, 1001}) {
        ++seed;
        const Image image = patchwork({width, int(1 + hashOf(seed, 5) % 60), channels, type}, seed);
        SCOPED_TRACE(describe(image.shape()));
        const std::string file = encodedOn(stream(), "png", image);
        EXPECT_TRUE(libpngReads(file, image));
        EXPECT_TRUE(sameFile(file, onBaseline([&](Stream& cpu) { return encodedOn(cpu, "png", image); })));
      }
    }
  }
}

TEST_P(PngEncoder, JoinsBandsAtAnyBit) {
  std::vector<ImageShape> shapes = {
      {1, 1025}, {1, 5000}, {300'000, 2}, {701, 403, 3}, {333, 300, 4, SampleType::U16}};
  if (stream().onGpu()) shapes.push_back({5001, 4000, 3});
  for (const ImageShape& shape : shapes) {
    const Image image = patchwork(shape, shape.height);
    const std::string file = encodedOn(stream(), "png", image);
    EXPECT_TRUE(libpngReads(file, image)) << describe(shape);
    EXPECT_TRUE(sameFile(file, onBaseline([&](Stream& cpu) { return encodedOn(cpu, "png", image); })));
  }
}

TEST_P(PngEncoder, CodesRunsOfEveryLengthAndPlace) {
  const Image image =
      makeImage({300, 600}, [](int x, int y, int) { return y % 2 == 0 && x == y / 2 ? 200 : 0; });
  EXPECT_TRUE(libpngReads(encodedOn(stream(), "png", image), image));
  const Image flat = makeImage({1024, 200}, [](int, int, int) { return 77; });
  const std::string file = encodedOn(stream(), "png", flat);
  EXPECT_TRUE(libpngReads(file, flat));
  EXPECT_LT(file.size(), flat.shape().pixels() / 100);
}

TEST_P(PngEncoder, LimitsTheCodesOfRareBytes) {
  // In one row the filter takes differences. Here each is half as common as the one before, and the rarest
  // meet.
  Image image({1 << 18, 1});
  uint8_t* row = image.row(0);
  for (int x = 0, level = 0; x < image.width(); ++x) row[x] = level += 1 + std::bit_width(unsigned(x));
  EXPECT_TRUE(libpngReads(encodedOn(stream(), "png", image), image));
}

TEST_P(PngEncoder, HardlyEnlargesNoise) {
  const Image noise = noiseImage({400, 200, 3}, 1);
  const std::string file = encodedOn(stream(), "png", noise);
  EXPECT_TRUE(libpngReads(file, noise));
  EXPECT_LT(file.size(), 1.003 * 3 * noise.shape().pixels());
}

TEST(PngEncoderSize, PhotographsAreWithinATenthOfLibpngsDefault) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  for (const char* name : {"kodim05.png", "kodim08.png", "kodim19.png", "kodim23.png"}) {
    const Image photo = readImage(publicData(std::string("photos/") + name));
    png_image writer{.version = PNG_IMAGE_VERSION,
                     .width = unsigned(photo.width()),
                     .height = unsigned(photo.height()),
                     .format = PNG_FORMAT_RGB};
    size_t size = 0;
    ASSERT_TRUE(
        png_image_write_get_memory_size(writer, size, 0, photo.row(0), int(photo.shape().stride()), nullptr));
    EXPECT_LT(encodedAs("png", photo).size(), 1.1 * size) << name;
  }
}

TEST(Huffman, LengthsAreTheCheapestWithinTheLimit) {
  const std::vector<uint64_t> counts = {16, 0, 1, 1, 2, 4, 8};
  EXPECT_THAT(huffmanLengths(counts, 7), testing::ElementsAre(1, 0, 5, 5, 4, 3, 2));
  EXPECT_THAT(huffmanLengths(counts, 4), testing::ElementsAre(1, 0, 4, 4, 4, 4, 2));
  EXPECT_THAT(huffmanLengths(counts, 3), testing::ElementsAre(2, 0, 3, 3, 3, 3, 2));
}

}  // namespace
}  // namespace warpix::test
