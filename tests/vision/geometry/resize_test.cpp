#include "vision/geometry/resize.hpp"

#include <numbers>

#include "core/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Resize);

constexpr ResizeFilter kBlendingFilters[] = {ResizeFilter::Linear, ResizeFilter::Cubic,
                                             ResizeFilter::Lanczos};

Image resizedOn(Stream& stream, const Image& image, Size size, ResizeFilter filter = ResizeFilter::Linear) {
  return stream.toHost(resize(stream, stream.copyToDevice(image), size, filter));
}

double textbookFilter(ResizeFilter filter, double x) {
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  };
  if (filter == ResizeFilter::Linear) return std::max(0.0, 1 - x);
  if (filter == ResizeFilter::Lanczos) return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  if (x < 1) return (3 * x * x * x - 5 * x * x + 2) / 2;
  return x < 2 ? (-x * x * x + 5 * x * x - 8 * x + 4) / 2 : 0;
}

/// For each target pixel of an axis, the source pixels that have a share in it.
std::vector<std::vector<std::pair<int, double>>> sharesAlong(int from, int to, ResizeFilter filter) {
  std::vector<std::vector<std::pair<int, double>>> shares(to);
  for (int i = 0; i < to; ++i) {
    double sum = 0;
    for (int k = 0; k < from; ++k) {
      const double distance = std::abs((k + 0.5) / from - (i + 0.5) / to) * std::min(from, to);
      const double weight = textbookFilter(filter, distance);
      if (weight != 0) shares[i].emplace_back(k, weight);
      sum += weight;
    }
    for (auto& share : shares[i]) share.second /= sum;
  }
  return shares;
}

testing::AssertionResult isResizeOf(const Image& result, const Image& image, ResizeFilter filter) {
  const auto across = sharesAlong(image.width(), result.width(), filter);
  const auto down = sharesAlong(image.height(), result.height(), filter);
  const auto expected = [&](int x, int y, int c) {
    const bool weighted = image.shape().hasAlpha() && c < image.channels() - 1;
    double sum = 0;
    double weights = 0;
    for (const auto& [row, rowShare] : down[y]) {
      for (const auto& [column, share] : across[x]) {
        const double weight =
            rowShare * share * (weighted ? sampleAt(image, column, row, image.channels() - 1) : 1);
        sum += weight * sampleAt(image, column, row, c);
        weights += weight;
      }
    }
    const double value = sum / weights;
    return image.type() == SampleType::F32 ? value : std::clamp<double>(value, 0, whiteOf(image.type()));
  };
  const SampleType type = image.type();
  return closeTo(result, expected, type == SampleType::U8 ? 0.501 : type == SampleType::U16 ? 0.7 : 1e-5);
}

/// Noise whose alpha stays high enough for the filters' negative lobes to leave some.
Image translucentNoise(const ImageShape& shape) {
  const Image noise = noiseImage(shape, 3);
  return makeImage(shape, [&](int x, int y, int c) {
    const double value = sampleAt(noise, x, y, c);
    return c == shape.colourChannels() ? (value + whiteOf(shape.type)) / 2 : value;
  });
}

TEST_P(Resize, AgreesWithDoublesInTheBytesOfEveryDevice) {
  const std::pair<Size, Size> cases[] = {
      {{53, 37}, {17, 19}}, {{7, 5}, {23, 18}}, {{271, 2}, {290, 1}}, {{1, 1}, {3, 2}}, {{9, 31}, {9, 4}}};
  int turn = 0;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const auto& [from, to] : cases) {
        const ResizeFilter filter = kBlendingFilters[turn++ % 3];
        const Image image = translucentNoise({from.width, from.height, channels, type});
        const auto compute = [&, size = to](Stream& on) { return resizedOn(on, image, size, filter); };
        const Image result = compute(stream());
        SCOPED_TRACE(describe(image.shape()));
        ASSERT_TRUE(isResizeOf(result, image, filter));
        ASSERT_TRUE(sameBytes(result, onBaseline(compute)));
      }
    }
  }
}

TEST_P(Resize, EnlargedIntegersAreTheRoundedFloats) {
  int turn = 0;
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (const ResizeFilter filter : kBlendingFilters) {
      for (const auto& [from, to] :
           {std::pair(1, 9), {40, 40}, {41, 43}, {30, 40}, {5, 71}, {450, 450}, {500, 777}}) {
        const int height = ++turn % 3 == 0 ? 90 : 20;
        const Image image = noiseImage({from, height, 1 + turn % 4, type, ChannelKind::Numbers}, 4);
        const Image floats =
            makeImage({from, height, image.channels(), SampleType::F32, ChannelKind::Numbers},
                      [&](int x, int y, int c) { return sampleAt(image, x, y, c); });
        const Size size = {to, turn % 2 == 0 ? 17 : 38};
        const Image exact = resizedOn(stream(), floats, size, filter);
        const auto rounded = [&](int x, int y, int c) {
          return std::floor(std::clamp(float(sampleAt(exact, x, y, c)) + 0.5F, 0.0F, whiteOf(type)));
        };
        ASSERT_TRUE(closeTo(resizedOn(stream(), image, size, filter), rounded, 0)) << describe(image.shape());
      }
    }
  }
}

TEST_P(Resize, LongFiltersKeepTheirPrecision) {
  for (const Size size : {Size{40000, 1}, Size{1, 40000}}) {
    const Image flat =
        makeImage({size.width, size.height, 1, SampleType::U16}, [](auto...) { return 65001; });
    EXPECT_EQ(samplesOf(resizedOn(stream(), flat, {1, 1}, ResizeFilter::Lanczos)),
              std::vector<double>{65001});
  }
}

TEST_P(Resize, TilesLeaveNoSeamsAtAnyRatio) {
  // The GPU's tiles narrow as the filter widens, down to one pixel with several blocks of taps.
  const std::pair<Size, Size> cases[] = {
      {{700, 9}, {1500, 20}}, {{3, 3}, {1100, 9}},  {{1201, 40}, {333, 11}}, {{1300, 21}, {62, 9}},
      {{1270, 5}, {20, 3}},   {{1301, 12}, {7, 9}}, {{400, 150}, {390, 2}},  {{300, 290}, {1, 1}}};
  int turn = 0;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const auto& [from, to] : cases) {
        const ResizeFilter filter = kBlendingFilters[turn++ % 3];
        const Image image = noiseImage({from.width, from.height, channels, type}, turn);
        const auto compute = [&, size = to](Stream& on) { return resizedOn(on, image, size, filter); };
        ASSERT_TRUE(sameBytes(compute(stream()), onBaseline(compute))) << describe(image.shape());
      }
    }
  }
}

TEST_P(Resize, NumbersHaveNoAlpha) {
  const Image vectors = imageOf({2, 1, 2, SampleType::F32, ChannelKind::Numbers}, {1, -4, 3, 0});
  EXPECT_EQ(samplesOf(resizedOn(stream(), vectors, {1, 1})), (std::vector<double>{2, -2}));
}

TEST_P(Resize, StripesShrinkToGrey) {
  const Image stripes = makeImage({90, 3}, [](int x, int, int) { return x % 2 * 255; });
  for (const ResizeFilter filter : kBlendingFilters) {
    const Image result = resizedOn(stream(), stripes, {30, 1}, filter);
    for (int x = 1; x < 29; ++x) EXPECT_NEAR(sampleAt(result, x, 0), 127.5, 15);
  }
}

TEST_P(Resize, TransparentPixelsLeaveNoFringe) {
  const Image pair = imageOf({2, 1, 4}, {255, 255, 255, 255, 0, 0, 0, 0});
  EXPECT_EQ(samplesOf(resizedOn(stream(), pair, {1, 1})), (std::vector<double>{255, 255, 255, 128}));
  EXPECT_EQ(samplesOf(resizedOn(stream(), imageOf({2, 1, 2}, {9, 0, 7, 0}), {1, 1})),
            (std::vector<double>{0, 0}));
}

TEST_P(Resize, TheSameSizeCopiesEvenHiddenColours) {
  const Image image = imageOf({2, 1, 2}, {9, 0, 7, 200});
  for (const ResizeFilter filter : kBlendingFilters)
    EXPECT_TRUE(sameBytes(resizedOn(stream(), image, {2, 1}, filter), image));
}

TEST_P(Resize, NearestTakesThePixelUnderEachCentre) {
  const Image image = noiseImage({30, 14, 2}, 5);
  for (const Size size : {Size{15, 7}, Size{45, 21}, Size{7, 1}, Size{1001, 14}, Size{9, 49}}) {
    const auto under = [&](int x, int y, int c) {
      return sampleAt(image, (2 * x + 1) * 30 / (2 * size.width), (2 * y + 1) * 14 / (2 * size.height), c);
    };
    EXPECT_TRUE(closeTo(resizedOn(stream(), image, size, ResizeFilter::Nearest), under, 0));
  }
}

TEST_P(Resize, NanSpreadsOnlyWhereItHasWeight) {
  const Image image = makeImage({8, 7, 1, SampleType::F32}, [](int, int y, int) { return y == 3 ? NAN : 1; });
  const Image result = resizedOn(stream(), image, {4, 7}, ResizeFilter::Lanczos);
  for (int y = 0; y < 7; ++y) EXPECT_EQ(std::isnan(sampleAt(result, 1, y)), y == 3);
}

}  // namespace
}  // namespace warpix::test
