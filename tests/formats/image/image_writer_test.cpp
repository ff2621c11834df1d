// Writing: what each format keeps, what it refuses, and the parallel encoders against their libraries.
#include <png.h>

#include "formats/data/npy.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Noise over a gradient, so that rows differ in their best filter and have runs.
Image patchyImage(const ImageShape& shape) {
  Image image = noiseImage(shape, 3);
  for (int y = 0; y < shape.height; ++y) {
    for (size_t i = 0; i < shape.rowBytes() * (y % 5) / 4; ++i) image.row(y)[i] = y % 2 == 0 ? y : i / 3 + y;
  }
  return image;
}

TEST(ImageWriter, LosslessFormatsGiveBackWhatTheyHoldAndRefuseTheRest) {
  struct Holds {
    const char* format;
    std::string_view sampleBytes;
    /// For 1 to 4 channels, how many are read back, or '-' for a refusal.
    std::string_view channels;
  };
  for (const Holds& holds : {Holds{"png", "12", "1234"},
                             {"tif", "124", "1234"},
                             {"npy", "124", "1234"},
                             {"pnm", "12", "1234"},
                             {"pam", "12", "1234"},
                             {"pgm", "12", "1---"},
                             {"ppm", "12", "3-3-"},
                             {"pfm", "4", "1-3-"},
                             {"webp", "1", "3434"},
                             {"bmp", "1", "1434"},
                             {"tga", "1", "1234"}}) {
    for (const SampleType type : kAllSampleTypes) {
      for (int channels = 1; channels <= 4; ++channels) {
        const Image image = noiseImage({channels * 3 + 4, 5, channels, type}, channels);
        SCOPED_TRACE(holds.format + (" " + describe(image.shape())));
        const auto write = [&] { return encodedAs(holds.format, image, {.small = channels % 2 == 0}); };
        if (holds.sampleBytes.find(char('0' + bytesPerSample(type))) == std::string_view::npos) {
          EXPECT_THAT(write, failsWith("--depth"));
        } else if (holds.channels[channels - 1] == '-') {
          EXPECT_THAT(write, failsWith(channels == 3 ? "ppm" : "--background"));
        } else {
          const int stored = holds.channels[channels - 1] - '0';
          const auto expected = [&](int x, int y, int c) {
            return sampleAt(image, x, y, stored == channels ? c : c / 3);
          };
          // NPY does not say what its last channel is.
          const bool array = holds.format == "npy"s;
          EXPECT_TRUE(
              sameBytes(decoded(write(), {.lastChannel = array ? LastChannel::Alpha : LastChannel::Auto}),
                        makeImage({image.width(), 5, stored, type}, expected)));
        }
      }
    }
  }
}

TEST(ImageWriter, EachPnmNameWritesItsOwnKind) {
  const Image grey = imageOf({2, 1, 1}, {0, 255});
  EXPECT_EQ(encodedAs("pbm", grey), "P4\n2 1\n\x80");
  EXPECT_EQ(encodedAs("pnm", grey), "P5\n2 1\n255\n\0\xFF"s);
  EXPECT_EQ(encodedAs("ppm", grey), "P6\n2 1\n255\n\0\0\0\xFF\xFF\xFF"s);
  EXPECT_THAT(encodedAs("pam", grey), StartsWith("P7\n"));
  EXPECT_THAT(encodedAs("pnm", noiseImage({1, 1, 4}, 1)), HasSubstr("TUPLTYPE RGB_ALPHA\n"));
  EXPECT_EQ(encodedAs("pgm", imageOf({1, 1, 1, SampleType::U16}, {258})), "P5\n1 1\n65535\n\1\2");
  EXPECT_THAT([] { encodedAs("pbm", imageOf({1, 1, 1}, {128})); }, failsWith("only black and white"));
}

TEST(ImageWriter, ExtensionsNameFormatsInAnyCase) {
  EXPECT_EQ(nameOf(*findImageFormat("JPEG")), "jpg");
  EXPECT_EQ(nameOf(*findImageFormat("Tiff")), "tif");
  EXPECT_EQ(findImageFormat("txt"), nullptr);
  EXPECT_EQ(findImageFormat(""), nullptr);
  for (const char* extension : {"png", "jpeg", "pam", "psd"}) EXPECT_NE(findImageFormat(extension), nullptr);
  EXPECT_THAT([] { encodedAs("gif", noiseImage({1, 1, 3}, 1)); }, failsWith("png"));
}

TEST(ImageWriter, LossyFormatsStayClose) {
  const auto ramp = [](int x, int y, int c) { return 40 + x + y + 30 * c; };
  const Image image = makeImage({33, 21, 3}, ramp);
  EXPECT_TRUE(closeTo(decoded(encodedAs("jpg", image)), ramp, 4));
  EXPECT_TRUE(closeTo(decoded(encodedAs("webp", image, {.quality = 90})), ramp, 6));
  EXPECT_TRUE(closeTo(decoded(encodedAs("hdr", makeImage({33, 21, 3, SampleType::F32}, ramp))), ramp, 1));
  const Image noise = noiseImage({32, 32, 3}, 1);
  EXPECT_LT(encodedAs("jpg", noise, {.quality = 50}).size(), encodedAs("jpg", noise).size());
  EXPECT_GT(encodedAs("jpg", noise, {.subsampleChroma = false}).size(), encodedAs("jpg", noise).size());
  EXPECT_THAT([] { encodedAs("hdr", imageOf({1, 1, 1, SampleType::F32}, {-1})); }, failsWith("negative"));
  EXPECT_THAT([] { encodedAs("jpg", noiseImage({65501, 1, 1}, 1)); }, failsWith("65500"));
}

TEST(ImageWriter, LibpngReadsBandedPngWhateverTheThreads) {
  for (const ImageShape shape : {ImageShape{1, 1, 1}, {3, 7, 2}, {700, 300, 3}, {70000, 3, 4}}) {
    const Image image = patchyImage(shape);
    for (const bool small : {false, true}) {
      const std::string file = encodedAs("png", image, {.small = small});
      EXPECT_TRUE(file == encodedAs("png", image, {.small = small}, {}, 3));
      EXPECT_TRUE(sameBytes(decoded(file), image));
      png_image reader{.version = PNG_IMAGE_VERSION};
      Image pixels(shape);
      ASSERT_TRUE(png_image_begin_read_from_memory(&reader, file.data(), file.size()));
      ASSERT_TRUE(png_image_finish_read(&reader, nullptr, pixels.row(0), int(shape.stride()), nullptr));
      EXPECT_EQ(reader.warning_or_error, 0U) << reader.message;
      EXPECT_TRUE(sameBytes(pixels, image));
    }
  }
}

TEST(ImageWriter, BandedJpegHasThePixelsOfAnUnbandedOne) {
  for (const int channels : {1, 3}) {
    Image image({2051, 2077, channels});
    const Image pattern = patchyImage({2051, 37, channels});
    for (int y = 0; y < image.height(); ++y)
      std::memcpy(image.row(y), pattern.row(y % 37), image.shape().rowBytes());
    const std::string file = encodedAs("jpg", image);
    EXPECT_NE(file.find("\xFF\xD0"), std::string::npos);
    EXPECT_TRUE(file == encodedAs("jpg", image, {}, {}, 3));

    // A strip of whole blocks on the left is small enough to be coded in one piece.
    Image strip({64, image.height(), channels});
    for (int y = 0; y < image.height(); ++y)
      std::memcpy(strip.row(y), image.row(y), strip.shape().rowBytes());
    const Image banded = decoded(file);
    const Image unbanded = decoded(encodedAs("jpg", strip));
    ASSERT_EQ(banded.shape(), image.shape());
    for (int y = 0; y < image.height(); ++y)
      ASSERT_EQ(std::memcmp(banded.row(y), unbanded.row(y), 60 * channels), 0) << y;
  }
}

std::string encodedPages(const char* format, const std::vector<ImageShape>& shapes,
                         WriteOptions options = {}) {
  MemorySink sink;
  ThreadPool threads(1);
  options.pageCount = int(shapes.size());
  ImageWriter writer(*findImageFormat(format), sink, options, threads);
  for (size_t i = 0; i < shapes.size(); ++i) writer.write(noiseImage(shapes[i], i));
  writer.finish();
  return sink.take();
}

TEST(ImageWriter, PagesComeBackInOrder) {
  const std::vector<ImageShape> shapes(3, {5, 4, 1, SampleType::U16});
  for (const char* format : {"tif", "npy", "pnm"}) {
    const std::string file = encodedPages(format, shapes);
    ImageReader reader(ByteSource(asBytes(file)), {});
    ASSERT_EQ(reader.pageCount(), 3) << format;
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(sameBytes(reader.read(), noiseImage(shapes[i], i))) << format;
  }
  EXPECT_THAT([&] { encodedPages("png", shapes); }, failsWith("tif or npy"));
  EXPECT_THAT([] { encodedPages("npy", {{5, 4}, {4, 5}}); }, failsWith("pages that differ"));
}

TEST(ImageWriter, NpyAxesFollowPagesAndVectors) {
  const auto axes = [](const std::vector<ImageShape>& shapes, const WriteOptions& options) {
    const std::string file = encodedPages("npy", shapes, options);
    ByteSource source(asBytes(file));
    return readNpy(source).shape;
  };
  EXPECT_THAT(axes({{5, 4}}, {}), ElementsAre(4, 5));
  EXPECT_THAT(axes({{5, 4, 3}}, {}), ElementsAre(4, 5, 3));
  EXPECT_THAT(axes({{5, 4}, {5, 4}}, {}), ElementsAre(2, 4, 5, 1));
  EXPECT_THAT(axes({{5, 4}}, {.volume = true}), ElementsAre(1, 4, 5));
  EXPECT_THAT(axes({{5, 4, 6, SampleType::F32, ChannelKind::Numbers, 2}}, {}), ElementsAre(4, 5, 3, 2));
}

TEST(ImageWriter, AVectorsSecondComponentIsNotAlpha) {
  const Image vectors = imageOf({1, 1, 2, SampleType::F32, ChannelKind::Numbers, 2}, {3, -4});
  EXPECT_THAT(samplesOf(decoded(encodedAs("pfm", vectors))), ElementsAre(3, -4, 0));
  EXPECT_THAT(samplesOf(decoded(encodedAs("tif", vectors))), ElementsAre(3, -4));
  EXPECT_THAT(
      [] {
        encodedAs("tif", noiseImage({1, 1, 4, SampleType::U8, ChannelKind::Numbers, 2}, 1));
      },
      failsWith("npy"));
}

TEST(ImageWriter, TiffIsBigTiffOnlyIfItsPagesNeedIt) {
  const Image page = noiseImage({100, 100}, 1);
  EXPECT_THAT(encodedAs("tif", page), StartsWith("II*"));
  MemorySink sink;
  ThreadPool threads(1);
  ImageWriter writer(*findImageFormat("tif"), sink, {.pageCount = 500'000}, threads);
  writer.write(page);
  EXPECT_THAT(sink.contents(), StartsWith("II+"));
  EXPECT_TRUE(sameBytes(decoded(sink.contents()), page));
  EXPECT_THROW(writer.finish(), Error);
}

TEST(ImageWriter, ASinksFailureComesThroughEveryLibrary) {
  class FullDisk final : public ByteSink {
    void writeAt(uint64_t position, ByteSpan bytes) override {
      if (position + bytes.size() > 200) throw Error("the disk is full");
    }
    void readAt(uint64_t /*position*/, std::span<uint8_t> /*to*/) override {}
  };
  for (const char* format : {"png", "jpg", "tif", "webp", "pnm", "npy", "bmp", "tga"}) {
    FullDisk sink;
    ThreadPool threads(1);
    ImageWriter writer(*findImageFormat(format), sink, {}, threads);
    EXPECT_THAT([&] { writer.write(noiseImage({20, 20, 3}, 1)); }, failsWith("the disk is full")) << format;
  }
}

}  // namespace
}  // namespace warpix::test
