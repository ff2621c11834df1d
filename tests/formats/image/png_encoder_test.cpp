// The reference is libpng, with zlib beneath it, which checks the codes and both checksums.
#include <png.h>

#include <bit>

#include "formats/image/huffman.hpp"
#include "tests/formats/image/encoding.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/flat_images.hpp"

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

/// The content of each IDAT chunk.
std::vector<std::string_view> pngDataOf(std::string_view file) {
  std::vector<std::string_view> chunks;
  for (file.remove_prefix(8); !file.empty();) {
    size_t size = 0;
    for (const char byte : file.substr(0, 4)) size = size << 8 | uint8_t(byte);
    if (file.substr(4, 4) == "IDAT") chunks.push_back(file.substr(8, size));
    file.remove_prefix(12 + size);
  }
  return chunks;
}

/// The kernels' blocks declare 2 distances, and those of the flat encoder all 30.
bool codedAsFlat(std::string_view file) { return (pngDataOf(file).at(0).at(3) & 31) == 29; }

/// Scattered copies of a few short strings on a plain ground. The padding of the rows has them too.
Image speckles(const ImageShape& shape, uint64_t seed) {
  Image image(shape);
  uint8_t* bytes = image.row(0);
  std::memset(bytes, int(seed), shape.storageBytes());
  for (size_t at = 0; at + 8 <= shape.storageBytes(); at += 1 + hashOf(seed, at) % 2000) {
    const uint64_t string = hashOf(seed, hashOf(at, 0) % 7);
    std::memcpy(bytes + at, &string, 1 + string % 8);
  }
  return image;
}

TEST_P(PngEncoder, WritesTheSameValidFileForEveryLayoutAndSize) {
  uint64_t seed = 0;
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const int width : {1, 2, 3, 7, 8, 9, 31, 32, 33, 64, 85, 86, 255, 256, 257, 1001}) {
        ++seed;
        const ImageShape shape{width, int(1 + hashOf(seed, 5) % 60), channels, type};
        SCOPED_TRACE(describe(shape));
        for (const Image& image : {patchwork(shape, seed), speckles(shape, seed)}) {
          const std::string file = encodedOn(stream(), "png", image);
          EXPECT_TRUE(libpngReads(file, image));
          EXPECT_TRUE(sameFile(file, onBaseline([&](Stream& cpu) { return encodedOn(cpu, "png", image); })));
        }
      }
    }
  }
}

TEST_P(PngEncoder, GivesEachImageOfAMixedBatchItsOwnFile) {
  std::vector<Image> images;
  for (uint64_t seed = 0; seed < 128; ++seed) {
    const ImageShape shape{int(1 + hashOf(seed, 0) % 300), int(1 + hashOf(seed, 1) % 100), int(1 + seed % 4),
                           seed % 5 == 0 ? SampleType::U16 : SampleType::U8};
    images.push_back(seed % 3 == 0 ? speckles(shape, seed) : patchwork(shape, seed));
  }
  // With these, a GPU needs several downloads.
  images[40] = speckles({2100, 2000}, 1);
  images[80] = patchwork({1500, 1500, 4}, 1);
  const Metadata metadata[] = {{}, {.exif = {'M', 'M', 0, 42}}};
  const std::vector<std::string> files = batchEncodedOn(stream(), "png", images, {}, metadata);
  ASSERT_EQ(files.size(), images.size());
  for (size_t i = 0; i < files.size(); ++i)
    EXPECT_TRUE(sameFile(files[i], encodedAs("png", images[i], {}, metadata[i % 2]))) << i;
  EXPECT_THAT(std::ranges::count_if(files, codedAsFlat), testing::AllOf(testing::Gt(30), testing::Lt(90)));
}

TEST_P(PngEncoder, JoinsTheBandsOfFlatImages) {
  // Rows of about deflate's window, and rows longer than a band.
  const ImageShape shapes[] = {
      {1, 300'000}, {32'767, 20}, {32'768, 20}, {300'000, 3}, {333, 300, 4, SampleType::U16}};
  for (const ImageShape& shape : shapes) {
    Image image = speckles(shape, shape.height);
    std::memcpy(image.row(1) + shape.rowBytes() / 4, image.row(0) + shape.rowBytes() / 4,
                shape.rowBytes() / 4);
    const std::string file = encodedOn(stream(), "png", image);
    EXPECT_TRUE(codedAsFlat(file)) << describe(shape);
    EXPECT_TRUE(libpngReads(file, image)) << describe(shape);
    EXPECT_TRUE(sameFile(file, encodedAs("png", image))) << describe(shape);
  }
}

TEST_P(PngEncoder, JoinsBandsAtAnyBit) {
  std::vector<ImageShape> shapes = {
      {1, 1025}, {1, 5000}, {300'000, 2}, {701, 403, 3}, {333, 300, 4, SampleType::U16}};
  if (stream().onGpu()) shapes.push_back({5001, 4000, 3});
  for (const ImageShape& shape : shapes) {
    const Image image = patchwork(shape, shape.height);
    const std::string file = encodedOn(stream(), "png", image);
    EXPECT_FALSE(codedAsFlat(file)) << describe(shape);
    EXPECT_TRUE(libpngReads(file, image)) << describe(shape);
    EXPECT_TRUE(sameFile(file, onBaseline([&](Stream& cpu) { return encodedOn(cpu, "png", image); })));
  }
}

TEST_P(PngEncoder, CodesRunsOfEveryLengthAndPlace) {
  // Noise below the runs keeps the image with the kernels.
  const Image image = makeImage({300, 2400}, [](int x, int y, int) {
    return y >= 600 ? int(hashOf(y, x) % 256) : y % 2 == 0 && x == y / 2 ? 200 : 0;
  });
  const std::string file = encodedOn(stream(), "png", image);
  EXPECT_FALSE(codedAsFlat(file));
  EXPECT_TRUE(libpngReads(file, image));
}

TEST_P(PngEncoder, ShrinksOneColourSeveralHundredTimes) {
  const Image flat = makeImage({1024, 200}, [](int, int, int) { return 77; });
  const std::string file = encodedOn(stream(), "png", flat);
  EXPECT_TRUE(libpngReads(file, flat));
  EXPECT_LT(file.size(), flat.shape().pixels() / 300);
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
  EXPECT_LT(file.size(), deviceEncodingBytes(*findImageFormat("png"), noise.shape()));
}

TEST_P(PngEncoder, CutsTheDataIntoChunksOfOneMebibyte) {
  const Image noise = noiseImage({1100, 2000}, 1);
  for (const std::string& file :
       {encodedOn(stream(), "png", noise), encodedAs("png", noise, {.small = true})}) {
    EXPECT_THAT(pngDataOf(file), testing::ElementsAre(testing::SizeIs(1 << 20), testing::SizeIs(1 << 20),
                                                      testing::SizeIs(testing::Lt(1 << 20))));
    EXPECT_TRUE(libpngReads(file, noise));
  }
}

TEST(PngEncoderSize, FlatImagesAreAtMostHalfAsLargeAgainAsLibpngsDefault) {
  for (const auto& [width, height] : {std::pair{1920, 1080}, {500, 375}, {128, 128}}) {
    for (const auto& [name, image, palette] : flatImages(width, height, width)) {
      SCOPED_TRACE(name + (" " + describe(image.shape())));
      const std::string file = encodedAs("png", image, {}, {.palette = palette}, 3);
      EXPECT_TRUE(libpngReads(file, image));
      EXPECT_LT(file.size(), 1.5 * libpngDefaultSize(image, palette));
    }
  }
}

TEST(PngEncoderSize, AScreenshotMayHoldAPhotograph) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  const Image photo = readImage(publicData("photos/kodim23.png"));
  const Image screen = screenshot({1280, 720, 3}, 1);
  for (int y = 0; y < 200; ++y) std::memcpy(screen.view().row(300 + y) + 900, photo.row(y), 900);
  const std::string file = encodedAs("png", screen);
  EXPECT_TRUE(libpngReads(file, screen));
  EXPECT_LT(file.size(), 1.5 * libpngDefaultSize(screen));
}

TEST(PngEncoderRoute, PhotographsWithBlankCornersStayWithTheKernels) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  const Image photo = readImage(publicData("photos/rocket_444.jpg"));
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const int gain : {1, 2}) {
        const ImageShape shape{photo.width(), photo.height(), channels, type};
        const Image image = makeImage(shape, [&](int x, int y, int c) -> double {
          if (std::abs(x - shape.width / 2) + std::abs(y - shape.height / 2) > 280) return 0;
          if (c == shape.colourChannels()) return whiteOf(type);
          return std::min<double>(whiteOf(type), gain * sampleAt(photo, x, y, c));
        });
        EXPECT_FALSE(codedAsFlat(encodedAs("png", image))) << describe(shape) << " times " << gain;
      }
    }
  }
}

TEST(PngEncoderSize, PhotographsAreWithinATenthOfLibpngsDefault) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  for (const char* name : {"kodim05.png", "kodim08.png", "kodim19.png", "kodim23.png"}) {
    const Image photo = readImage(publicData(std::string("photos/") + name));
    EXPECT_LT(encodedAs("png", photo).size(), 1.1 * libpngDefaultSize(photo)) << name;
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
