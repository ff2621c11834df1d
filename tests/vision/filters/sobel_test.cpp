#include <opencv2/imgproc.hpp>
#include <random>

#include "tests/support/borders.hpp"
#include "tests/support/devices.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/derivatives.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Sobel);

Image sobelOn(Stream& stream, const Image& image, const SobelOptions& options,
              const std::optional<Picture>& picture = {}) {
  return stream.toHost(sobel(stream, stream.copyToDevice(image), options, picture));
}

/// The full two-dimensional sum, in double precision.
double plainSobel(const Image& image, int x, int y, int channel, const SobelOptions& options, bool alongY) {
  static const std::vector<double> smooths[] = {
      {1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}, {3, 10, 3}};
  static const std::vector<double> derives[] = {
      {-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}, {-1, 0, 1}};
  const std::vector<double>& weightsX = (alongY ? smooths : derives)[int(options.filter)];
  const std::vector<double>& weightsY = (alongY ? derives : smooths)[int(options.filter)];
  const int size = int(weightsX.size());
  double sum = 0;
  for (int j = 0; j < size; ++j) {
    for (int i = 0; i < size; ++i) {
      sum += weightsX[i] * weightsY[j] *
             paddedSampleAt(image, x + i - size / 2, y + j - size / 2, channel, options.border);
    }
  }
  return sum;
}

TEST_P(Sobel, KeepsTheSignOfBothEdgesOfABar) {
  const Image bar = makeImage({6, 3}, [](int x, int, int) { return x / 2 == 1 ? 255 : 0; });
  const std::vector<double> row = {0, 1020, 1020, -1020, -1020, 0};
  EXPECT_TRUE(closeTo(
      sobelOn(stream(), bar, {SobelComponent::X}), [&](int x, int, int) { return row[x]; }, 0));
}

TEST_P(Sobel, MeasuresARamp) {
  const Image ramp = makeImage({9, 9}, [](int x, int y, int) { return 3 * x + 4 * y; });
  const auto atCentre = [&](SobelComponent component) {
    return sampleAt(sobelOn(stream(), ramp, {component}), 4, 4);
  };
  EXPECT_EQ(atCentre(SobelComponent::X), 24);
  EXPECT_EQ(atCentre(SobelComponent::Y), 32);
  EXPECT_EQ(atCentre(SobelComponent::Magnitude), 40);
  EXPECT_NEAR(atCentre(SobelComponent::Direction), 53.130102, 1e-4);
}

TEST_P(Sobel, IsZeroAlongAnAxisOfOnePixel) {
  const auto zero = [](int, int, int) { return 0; };
  for (const SobelFilter filter : {SobelFilter::Size3, SobelFilter::Size7}) {
    EXPECT_TRUE(closeTo(sobelOn(stream(), noiseImage({1, 9}, 1), {SobelComponent::X, filter}), zero, 0));
    EXPECT_TRUE(closeTo(sobelOn(stream(), noiseImage({9, 1}, 1), {SobelComponent::Y, filter}), zero, 0));
  }
}

TEST_P(Sobel, MatchesThePlainSumFromOnePixelUp) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const int side = trial < 60 ? 3 : 11;
    const int width = 1 + int(random() % side);
    const Image image = noiseImage(
        {width, 1 + int(random() % side), 1 + int(random() % 4), kAllSampleTypes[trial % 3]}, trial);
    const SobelOptions options{SobelComponent::XY, SobelFilter(trial % 4), Border(trial % 5),
                               FilteredChannels::All};
    const auto exact = [&](int x, int y, int c) {
      return plainSobel(image, x, y, c / 2, options, c % 2 == 1);
    };
    const double tolerance =
        image.type() == SampleType::U8 ? 0 : 3e-7 * sobelRange(options, image.type()).high;
    ASSERT_TRUE(closeTo(sobelOn(stream(), image, options), exact, tolerance));
  }
}

TEST_P(Sobel, EqualsOpenCvAcrossTiles) {
  constexpr int kOpenCvSizes[] = {3, 5, 7, cv::FILTER_SCHARR};
  constexpr int kOpenCvBorders[] = {cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT,
                                    cv::BORDER_REFLECT_101};
  static const Image image = noiseImage({1027, 150}, 2);
  const auto matrixOf = [](const Image& of, int type) {
    return cv::Mat(of.height(), of.width(), type, of.view().data, of.view().stride);
  };
  for (int trial = 0; trial < 32; ++trial) {
    const int filter = trial % 4;
    const int border = trial / 4 % 4;
    const int alongY = trial / 16;
    cv::Mat expected;
    cv::Sobel(matrixOf(image, CV_8U), expected, CV_32F, 1 - alongY, alongY, kOpenCvSizes[filter], 1, 0,
              kOpenCvBorders[border]);
    const Image result =
        sobelOn(stream(), image,
                {alongY == 1 ? SobelComponent::Y : SobelComponent::X, SobelFilter(filter), Border(border)});
    EXPECT_EQ(cv::norm(matrixOf(result, CV_32F), expected, cv::NORM_INF), 0) << trial;
  }
}

TEST_P(Sobel, EveryComponentFollowsFromThePair) {
  for (const int channels : {1, 4}) {
    const Image image = noiseImage({35, 4, channels}, 3);
    SobelOptions options{SobelComponent::XY, SobelFilter::Scharr, Border::Wrap, FilteredChannels::Colours};
    const Image pairs = sobelOn(stream(), image, options);
    ASSERT_EQ(pairs.channels(), channels == 1 ? 2 : 6);
    const auto check = [&](SobelComponent component, double (*ofPair)(double, double), double tolerance) {
      options.component = component;
      const auto exact = [&](int x, int y, int c) {
        return ofPair(sampleAt(pairs, x, y, 2 * c), sampleAt(pairs, x, y, 2 * c + 1));
      };
      EXPECT_TRUE(closeTo(sobelOn(stream(), image, options), exact, tolerance));
    };
    check(
        SobelComponent::X, [](double dx, double) { return dx; }, 0);
    check(
        SobelComponent::Y, [](double, double dy) { return dy; }, 0);
    check(
        SobelComponent::Magnitude, [](double dx, double dy) { return std::hypot(dx, dy); }, 5e-4);
    check(
        SobelComponent::Direction, [](double dx, double dy) { return std::atan2(dy, dx) * 180 / M_PI; },
        5e-5);
  }
}

TEST_P(Sobel, WorksOnLumaAndIgnoresAlpha) {
  for (const int channels : {2, 3, 4}) {
    const Image image = noiseImage({37, 5, channels}, 4);
    const Image grey = stream().toHost(toLuma(stream(), stream().copyToDevice(image), SampleType::U8));
    EXPECT_TRUE(sameBytes(sobelOn(stream(), image, {}), sobelOn(stream(), grey, {})));
  }
}

TEST_P(Sobel, GivesTheSameBytesOnEveryDevice) {
  constexpr int kWidths[] = {1, 31, 126, 127, 128, 129, 130, 275};
  std::mt19937 random(5);
  for (int trial = 0; trial < 90; ++trial) {
    SCOPED_TRACE(trial);
    const bool common = trial % 2 == 0;
    const int width = kWidths[random() % 8];
    Image image = noiseImage({width, width == 275 ? 150 : 1 + int(random() % 50),
                              common ? 1 : 1 + int(random() % 4), kAllSampleTypes[trial % 3]},
                             trial);
    if (image.type() == SampleType::F32)
      image.row<float>(0)[random() % width] = trial % 4 < 2 ? -NAN : INFINITY;
    const SobelOptions options{SobelComponent(trial % 5),
                               common ? SobelFilter::Size3 : SobelFilter(random() % 4), Border(random() % 5),
                               FilteredChannels::All};
    std::optional<Picture> picture;
    if (trial >= 30)
      picture = Picture{sobelRange(options, image.type()), trial < 60 ? SampleType::U8 : SampleType::U16};
    const auto compute = [&](Stream& on) { return sobelOn(on, image, options, picture); };
    ASSERT_TRUE(sameBytes(compute(stream()), onBaseline(compute)));
  }
}

TEST_P(Sobel, AStepJustReachesTheEndsOfTheDefaultRange) {
  for (const SampleType type : kAllSampleTypes) {
    const Image bar =
        makeImage({32, 2, 1, type}, [&](int x, int, int) { return x / 8 == 1 ? whiteOf(type) : 0; });
    for (int filter = 0; filter < 4; ++filter) {
      const SobelOptions options{SobelComponent::X, SobelFilter(filter)};
      const Interval range = sobelRange(options, type);
      const Image exact = sobelOn(stream(), bar, options);
      EXPECT_FLOAT_EQ(sampleAt(exact, 8, 0), range.high);
      EXPECT_FLOAT_EQ(sampleAt(exact, 16, 0), range.low);
      const Image picture = sobelOn(stream(), bar, options, Picture{range});
      EXPECT_EQ(sampleAt(picture, 8, 0), 255);
      EXPECT_EQ(sampleAt(picture, 16, 0), 0);
      EXPECT_EQ(sampleAt(picture, 28, 0), 128);
    }
  }
  EXPECT_EQ(sobelRange({}, SampleType::U8), (Interval{0, 1020}));
}

TEST_P(Sobel, APictureIsTheExactResultMappedAndSaturated) {
  const Image image = noiseImage({131, 7}, 6);
  const Image exact = sobelOn(stream(), image, {});
  const auto mapped = [&](int x, int y, int) {
    return std::clamp((sampleAt(exact, x, y) - 100) * 255 / 400, 0.0, 255.0);
  };
  EXPECT_TRUE(closeTo(sobelOn(stream(), image, {}, Picture{Interval{100, 500}}), mapped, 0.5001));
}

TEST_P(Sobel, AnAutomaticRangeSpansTheFiniteResults) {
  // Along x the responses are -4 and 12, with NaN and infinity further on.
  const std::vector<double> row = {1, 1, 0, 0, 3, 3, 3, NAN, 3, 3, 3, INFINITY, 3, 3};
  const Image image = makeImage({300, 70, 1, SampleType::F32},
                                [&](int x, int, int) { return row[std::clamp(x - 286, 0, 13)]; });
  const Image picture = sobelOn(stream(), image, {SobelComponent::X}, Picture{});
  EXPECT_EQ(sampleAt(picture, 287, 69), 0);
  EXPECT_EQ(sampleAt(picture, 289, 69), 255);
  EXPECT_EQ(sampleAt(picture, 0, 0), 64);
  for (const double flat : {7.0, double(NAN)}) {
    EXPECT_EQ(samplesOf(sobelOn(stream(), imageOf({1, 1, 1, SampleType::F32}, {flat}), {}, Picture{})),
              std::vector{0.0});
  }
}

}  // namespace
}  // namespace warpix::test
