// The reference is libjpeg-turbo, which writes the images that are on the host.
#include "core/error.hpp"
#include "tests/formats/image/encoding.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(JpegEncoder);

void expectLibjpegsBytes(Stream& stream, const Image& image, int quality, bool subsample) {
  const WriteOptions options{.quality = quality, .subsampleChroma = subsample};
  EXPECT_TRUE(sameFile(encodedOn(stream, "jpg", image, options), encodedAs("jpg", image, options)))
      << describe(image.shape()) << " at quality " << quality << (subsample ? ", 4:2:0" : ", 4:4:4");
}

void expectTheHostsFiles(Stream& stream, const char* format, std::span<const Image> images,
                         const WriteOptions& options, const std::vector<Metadata>& metadata = {Metadata()}) {
  const std::vector<std::string> files = batchEncodedOn(stream, format, images, options, metadata);
  ASSERT_EQ(files.size(), images.size());
  for (size_t i = 0; i < files.size(); ++i) {
    EXPECT_TRUE(sameFile(files[i], encodedAs(format, images[i], options, metadata[i % metadata.size()])))
        << "file " << i << ", " << describe(images[i].shape());
  }
}

/// Grey and colour, from a pixel to `longest` a side.
std::vector<Image> mixedImages(int count, int longest) {
  std::vector<Image> images;
  for (int i = 0; i < count; ++i) {
    const int most = i % 4 == 0 ? 1 + i : longest;
    const ImageShape shape{int(1 + hashOf(i, 0) % most), int(1 + hashOf(i, 1) % most),
                           hashOf(i, 2) % 3 == 0 ? 1 : 3};
    images.push_back(patchwork(shape, i));
  }
  return images;
}

Metadata withRgbProfile(size_t exifBytes, size_t profileBytes) {
  Metadata metadata{.exif = Bytes(exifBytes, 7), .icc = Bytes(profileBytes)};
  for (size_t i = 0; i < profileBytes; ++i) metadata.icc[i] = i % 251;
  std::ranges::copy(std::string_view("RGB "), metadata.icc.begin() + 16);
  return metadata;
}

TEST_P(JpegEncoder, MatchesLibjpegInMixedBatches) {
  const std::vector<Image> images = mixedImages(stream().onGpu() ? 200 : 40, 300);
  for (const int quality : {10, 90, 100}) {
    for (const bool subsample : {true, false}) {
      expectTheHostsFiles(stream(), "jpg", images, {.quality = quality, .subsampleChroma = subsample});
    }
  }
}

TEST_P(JpegEncoder, EndsAScanAnywhereInAGroup) {
  std::vector<Image> images;
  for (const int mcus : {31, 32, 33, 63, 64, 65, 191, 192, 193, 384}) {
    for (const int channels : {1, 3}) {
      images.push_back(patchwork({8 * mcus, 8, channels}, mcus));
      images.push_back(patchwork({7, 16 * mcus - 9, channels}, mcus));  // 4:2:0 ends with dummy blocks.
      images.push_back(makeImage({16 * mcus, 16, channels}, [](int, int, int) { return 128; }));
    }
  }
  for (const bool subsample : {true, false})
    expectTheHostsFiles(stream(), "jpg", images, {.subsampleChroma = subsample});
}

TEST_P(JpegEncoder, CodesAgainABatchThatOutgrowsItsBuffer) {
  const Image images[] = {patchwork({30, 20, 1}, 1), noiseImage({200, 200, 3}, 2), patchwork({30, 20, 3}, 3)};
  const WriteOptions options{.quality = 100, .subsampleChroma = false};
  ASSERT_GT(encodedAs("jpg", images[1], options).size(),
            2 * deviceEncodingBytes(*findImageFormat("jpg"), images[1].shape()));
  expectTheHostsFiles(stream(), "jpg", images, options);
}

TEST_P(JpegEncoder, GivesEachFileOfABatchItsOwnMetadata) {
  // Either side of what one segment holds. Grey images drop the profile.
  const std::vector metadata{withRgbProfile(65'527, 65'519),
                             Metadata(),
                             withRgbProfile(65'528, 65'520),
                             withRgbProfile(0, 200),
                             Metadata{.exif = Bytes(20, 1)},
                             Metadata{.resolution = Resolution{300, 72.4, Resolution::Unit::Inch},
                                      .colour = {.gamma = {0, 1, 2, 3}}}};
  for (const char* format : {"jpg", "png"})
    expectTheHostsFiles(stream(), format, mixedImages(20, 40), {}, metadata);
}

TEST_P(JpegEncoder, RefusesABatchWithAPageThatItCannotTake) {
  const Image images[] = {patchwork({8, 8, 3}, 1), patchwork({8, 8, 4}, 1)};
  const Metadata none[1];
  EXPECT_THROW(batchEncodedOn(stream(), "jpg", images, {}, none), Error);
  EXPECT_THROW(encodedOn(stream(), "jpg", images[0], {.pageCount = 2}), Error);
  EXPECT_THROW(encodedOn(stream(), "bmp", images[0]), Error);
  EXPECT_TRUE(batchEncodedOn(stream(), "jpg", {}, {}, none).empty());
}

TEST_P(JpegEncoder, FillsEveryKindOfEdgeAsLibjpegDoes) {
  for (int width = 1; width <= 34; ++width) {
    for (const int height : {1, 2, 7, 8, 9, 14, 16, 17, 24, 26}) {
      const Image colour = noiseImage({width, height, 3}, width);
      expectLibjpegsBytes(stream(), colour, 95, true);
      if (height % 7 > 2) continue;
      expectLibjpegsBytes(stream(), colour, 95, false);
      expectLibjpegsBytes(stream(), noiseImage({width, height, 1}, width), 95, true);
    }
  }
}

TEST_P(JpegEncoder, MatchesLibjpegAtEveryQuality) {
  for (int quality = 1; quality <= 100; ++quality) {
    const int width = int(1 + hashOf(quality, 0) % 200);
    const int height = int(1 + hashOf(quality, 1) % 120);
    expectLibjpegsBytes(stream(), patchwork({width, height, 1}, quality), quality, true);
    expectLibjpegsBytes(stream(), patchwork({width, height, 3}, quality), quality, quality % 2 == 0);
  }
}

TEST_P(JpegEncoder, MatchesLibjpegOnTheLargestAndSmallestCodes) {
  const ImageShape shape{160, 96, 3};
  const Image images[] = {
      noiseImage(shape, 1),  // Over a byte a sample, which outgrows the first buffer.
      makeImage(shape, [](int x, int y, int c) { return 255 * (hashOf(x + 1000 * c, y) % 2); }),
      makeImage(shape, [](int x, int y, int c) { return 255 * ((x / 16 + y / 16) >> c & 1); }),
      makeImage(shape, [](int x, int y, int c) { return 255 * ((x / 8 + (c == 2 ? y / 8 : 0)) % 2); }),
      makeImage(shape, [](int x, int y, int) { return 255 * ((x + y) % 2); }),
      makeImage(shape, [](int, int, int) { return 128; })};
  for (const Image& image : images) {
    for (const int quality : {1, 50, 100}) {
      for (const bool subsample : {true, false}) expectLibjpegsBytes(stream(), image, quality, subsample);
    }
  }
}

TEST_P(JpegEncoder, KeepsMetadata) {
  const Image image = patchwork({40, 30, 3}, 1);
  const Metadata metadata = withRgbProfile(300, 70'000);
  const std::string file = encodedOn(stream(), "jpg", image, {}, metadata);
  EXPECT_GT(file.size(), 70'300);
  EXPECT_TRUE(sameFile(file, encodedAs("jpg", image, {}, metadata)));
}

TEST_P(JpegEncoder, JoinsTheBandsOfALargeImage) {
  // The second has nine bands, so that the markers wrap.
  const Image images[] = {patchwork({50, 40, 3}, 1), patchwork({2051, 2100, 1}, 1),
                          patchwork({2051, 2050, 3}, 2), patchwork({50, 40, 1}, 2)};
  expectTheHostsFiles(stream(), "jpg", images, {.quality = 90}, {withRgbProfile(30, 200)});
  if (!stream().onGpu()) return;
  expectTheHostsFiles(stream(), "jpg", images, {.quality = 90, .subsampleChroma = false});
  // The largest scan without bands, and the longest sides.
  expectLibjpegsBytes(stream(), noiseImage({2048, 2048, 3}, 3), 100, false);
  expectLibjpegsBytes(stream(), patchwork({65500, 70, 3}, 4), 90, true);
  expectLibjpegsBytes(stream(), patchwork({3, 65500, 3}, 5), 90, true);
}

}  // namespace
}  // namespace warpix::test
