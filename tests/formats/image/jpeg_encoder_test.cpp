// The reference is libjpeg-turbo, which writes the images that are on the host.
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
  Metadata metadata{.exif = Bytes(300, 7), .icc = Bytes(70'000, 9)};
  std::ranges::copy(std::string_view("RGB "), metadata.icc.begin() + 16);
  const std::string file = encodedOn(stream(), "jpg", image, {}, metadata);
  EXPECT_GT(file.size(), 70'300);
  EXPECT_TRUE(sameFile(file, encodedAs("jpg", image, {}, metadata)));
}

TEST_P(JpegEncoder, JoinsTheBandsOfALargeImage) {
  expectLibjpegsBytes(stream(), patchwork({2051, 2100, 1}, 1), 90, true);  // Nine bands: the markers wrap.
  const Image colour = patchwork({2051, 2050, 3}, 2);
  expectLibjpegsBytes(stream(), colour, 90, true);
  if (!stream().onGpu()) return;
  expectLibjpegsBytes(stream(), colour, 90, false);
  // The largest scan without bands, and the longest sides.
  expectLibjpegsBytes(stream(), noiseImage({2048, 2048, 3}, 3), 100, false);
  expectLibjpegsBytes(stream(), patchwork({65500, 70, 3}, 4), 90, true);
  expectLibjpegsBytes(stream(), patchwork({3, 65500, 3}, 5), 90, true);
}

}  // namespace
}  // namespace warpix::test
