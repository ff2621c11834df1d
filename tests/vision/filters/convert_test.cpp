#include "vision/filters/convert.hpp"

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Convert);

TEST_P(Convert, EveryDepthKeepsWhiteAndRoundsToNearest) {
  for (const SampleType from : kAllSampleTypes) {
    for (const SampleType to : kAllSampleTypes) {
      const Image image = noiseImage({701, 5, 3, from}, 1);
      const auto convert = [&](Stream& on) {
        return on.toHost(convertDepth(on, on.copyToDevice(image), to));
      };
      const Image result = convert(stream());
      const auto exact = [&](int x, int y, int c) {
        return sampleAt(image, x, y, c) * whiteOf(to) / whiteOf(from);
      };
      EXPECT_TRUE(closeTo(result, exact, to == SampleType::F32 ? 2e-7 : 0.505));
      EXPECT_TRUE(sameBytes(result, onBaseline(convert)));
    }
  }
}

TEST_P(Convert, WhiteIsExactlyOneAsFloat) {
  for (const SampleType from : {SampleType::U8, SampleType::U16}) {
    const Image white = stream().toDevice(imageOf({1, 1, 1, from}, {whiteOf(from)}));
    EXPECT_EQ(sampleAt(stream().toHost(convertDepth(stream(), white, SampleType::F32)), 0, 0), 1.0);
  }
}

TEST_P(Convert, SaturatesAndTakesNanAsBlack) {
  const std::vector<double> values = {-3, 7, NAN, INFINITY, -INFINITY};
  const Image image = stream().toDevice(
      makeImage({40, 1, 1, SampleType::F32}, [&](int x, int, int) { return values[x % 5]; }));
  const Image result = stream().toHost(convertDepth(stream(), image, SampleType::U8));
  EXPECT_TRUE(closeTo(
      result, [](int x, int, int) { return x % 5 % 2 * 255; }, 0));
}

TEST_P(Convert, LumaIsRoundedAtTheImagesDepth) {
  for (const int channels : {1, 2, 3, 4}) {
    const Image image = noiseImage({67, 9, channels, SampleType::U16}, 2);
    const Image result = stream().toHost(toLuma(stream(), stream().copyToDevice(image), SampleType::U16));
    const auto exact = [&](int x, int y, int) {
      if (channels < 3) return sampleAt(image, x, y);
      return 0.299 * sampleAt(image, x, y, 0) + 0.587 * sampleAt(image, x, y, 1) +
             0.114 * sampleAt(image, x, y, 2);
    };
    EXPECT_TRUE(closeTo(result, exact, 0.5001));
  }
}

TEST_P(Convert, LumaOfBytesIsExactlyRounded) {
  const Image image = noiseImage({1001, 60, 3}, 3);
  const Image result = stream().toHost(toLuma(stream(), stream().copyToDevice(image), SampleType::U8));
  const auto exact = [&](int x, int y, int) {
    const uint8_t* pixel = image.row(y) + 3 * x;
    return std::round((299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 1000.0);
  };
  EXPECT_TRUE(closeTo(result, exact, 0));
}

TEST_P(Convert, FlattensAlphaOverABackground) {
  const Image image = stream().toDevice(imageOf({3, 1, 4}, {10, 20, 30, 255, 10, 20, 30, 0, 0, 0, 0, 51}));
  EXPECT_EQ(samplesOf(stream().toHost(flattenAlpha(stream(), image, {200, 100, 50}))),
            (std::vector<double>{10, 20, 30, 200, 100, 50, 160, 80, 40}));
}

}  // namespace
}  // namespace warpix::test
