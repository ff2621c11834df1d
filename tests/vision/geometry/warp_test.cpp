#include "vision/geometry/warp.hpp"

#include <random>

#include "kernels/warp/warp_pixel.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/vision/geometry/warp_reference.hpp"
#include "vision/geometry/canvas.hpp"

namespace warpix::test {
namespace {

using Samples = std::vector<double>;

constexpr Interpolation kInterpolations[] = {Interpolation::Nearest, Interpolation::Linear,
                                             Interpolation::Cubic};
constexpr Border kWarpBorders[] = {Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101,
                                   Border::Wrap};

Image warped(Stream& stream, const Image& image, const Matrix3& matrix, Size size,
             const Sampling& sampling = {}) {
  return stream.toHost(warp(stream, stream.copyToDevice(image), matrix, size, sampling));
}

Image rotatedToFit(Stream& stream, const Image& image, double degrees, const Sampling& sampling = {}) {
  const Canvas canvas = fittingCanvas(Matrix3::rotation(degrees), {image.width(), image.height()}, 1 << 30);
  return warped(stream, image, canvas.matrix, canvas.size, sampling);
}

class Warp : public DeviceTest {
 protected:
  /// Against the reference, and bit for bit against the baseline device.
  void expectRight(const Image& image, const Matrix3& matrix, Size size, const Sampling& sampling) {
    SCOPED_TRACE(testing::Message() << "taps " << int(sampling.interpolation) << ", border "
                                    << int(sampling.border) << ", matrix "
                                    << testing::PrintToString(matrix.values));
    const auto compute = [&](Stream& on) { return warped(on, image, matrix, size, sampling); };
    const Image result = compute(stream());
    EXPECT_TRUE(matchesReferenceWarp(result, image, *matrix.inverse(), sampling));
    EXPECT_TRUE(sameBytes(result, onBaseline(compute)));
  }
};
INSTANTIATE_TEST_SUITE_P(, Warp, testing::ValuesIn(deviceNames()),
                         [](const auto& device) { return device.param; });

TEST_P(Warp, EveryPixelTypeAndInterpolationMatchesDoublePrecision) {
  std::mt19937 random(7);
  const auto between = [&](double low, double high) {
    return low + (high - low) * double(random()) * 0x1p-32;
  };
  int turn = 0;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Image image = noiseImage({53, 41, channels, type}, channels);
      for (int i = 0; i < 6; ++i) {
        Matrix3 linear =
            Matrix3::rotation(between(0, 360)) * Matrix3::scale(between(0.7, 2), between(0.7, 2));
        Matrix3 matrix = aboutCentres(linear, {53, 41}, {70, 35});
        if (i >= 3)
          matrix = matrix * Matrix3{{1, 0, 0, 0, 1, 0, between(-3e-3, 3e-3), between(-3e-3, 3e-3), 1}};
        const float white = whiteOf(type);
        expectRight(image, matrix, {70, 35},
                    {kInterpolations[i % 3], kWarpBorders[turn++ % 5], {white, 0, white, white}});
      }
    }
  }
}

TEST_P(Warp, SizesAroundTileEdges) {
  const Size sizes[] = {{1, 1},   {1, 67},  {67, 1},  {2, 3},   {31, 33}, {32, 32},
                        {63, 65}, {64, 64}, {65, 31}, {129, 5}, {513, 2}};
  for (const Size size : sizes) {
    for (const int channels : {1, 3}) {
      const Image image = noiseImage({size.width, size.height, channels}, 3);
      const Border border = channels == 1 ? Border::Reflect101 : Border::Constant;
      expectRight(image, aboutCentres(Matrix3::rotation(17), size, size), size, {.border = border});
    }
  }
}

TEST_P(Warp, InteriorAndOutsideTilesOfEveryPixelType) {
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Image image = noiseImage({150, 100, channels, type}, 4);
      expectRight(image, Matrix3::shift(-9.3, -5.6) * Matrix3::rotation(3), {290, 12},
                  {.fill = {1, 0, 1, 1}});
    }
  }
}

TEST_P(Warp, StrongShrinkingAndEnlarging) {
  const Image image = noiseImage({400, 300, 3}, 5);
  for (const double scale : {0.6, 0.35, 0.1, 0.013, 40.0}) {
    const Matrix3 matrix =
        aboutCentres(Matrix3::rotation(45) * Matrix3::scale(scale, scale), {400, 300}, {70, 66});
    expectRight(image, matrix, {70, 66}, {.border = scale < 0.05 ? Border::Wrap : Border::Constant});
  }
}

TEST_P(Warp, BeyondTheHorizonIsFillUnderAnyBorder) {
  // The source's far rows converge on row 40 of the result.
  const Matrix3 matrix{{1, 0, 0, 0, 1, 0, 0, 1 / 40.3, 1}};
  for (const Border border : {Border::Constant, Border::Wrap}) {
    for (const SampleType type : {SampleType::U8, SampleType::F32}) {
      expectRight(noiseImage({90, 90, 4, type}, 6), matrix, {70, 80},
                  {Interpolation::Linear, border, {1, 0, 1, 1}});
    }
  }
}

TEST(WarpSamples, APixelNearTheHorizonThatMissesTheImageTakesOne) {
  // The source's last row lands on row 56 of the result, and the horizon on row 150.
  WarpKernel kernel{.source = {.shape = {400, 300}}, .maxSamplesPerAxis = 1024};
  std::ranges::copy(Matrix3{{0.3, 0, 0, 0, 0.3, 0, 0, 0.002, 1}}.inverse().value().values, kernel.inverse);
  const auto gridAt = [&](double y) { return sampleGridAt(kernel, project<double>(kernel.inverse, 20, y)); };
  EXPECT_GT(gridAt(56).rows, 4);
  for (const double y : {58.0, 140.0, 149.0, 149.99}) EXPECT_EQ(gridAt(y), SampleGrid()) << y;
}

TEST_P(Warp, TheVisibleSideIsThatOfTheSourcesCentre) {
  // The horizon is at x = 10, and the last element has the other side's sign.
  const Image image = makeImage({101, 11}, [](int x, int, int) { return x > 10 ? 200 : 100; });
  const Matrix3 matrix = Matrix3::shift(50, 20) * Matrix3{{1, 0, 0, 0, 1, 0, -0.1, 0, 1}};
  const Samples samples = samplesOf(warped(stream(), image, matrix, {100, 40}, {Interpolation::Nearest}));
  EXPECT_GT(std::count(samples.begin(), samples.end(), 200), 0);
  EXPECT_EQ(std::count(samples.begin(), samples.end(), 100), 0);
}

TEST_P(Warp, StaysAccurateAlongVeryLongRows) {
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    expectRight(noiseImage({100'000, 1, 1, type}, 8), Matrix3::scale(1 / 0.9999123, 1), {100'000, 1}, {});
  }
  expectRight(noiseImage({32'000, 1, 1, SampleType::U16}, 8), Matrix3::scale(1 / 0.9999123, 1), {32'000, 1},
              {});
}

TEST_P(Warp, RightAnglesCopySamples) {
  EXPECT_EQ(samplesOf(rotatedToFit(stream(), imageOf({3, 3}, {0, 1, 2, 3, 4, 5, 6, 7, 8}), 90)),
            (Samples{2, 5, 8, 1, 4, 7, 0, 3, 6}));
  const Image white = makeImage({7, 5}, [](int, int, int) { return 255; });
  for (const Interpolation interpolation : kInterpolations) {
    for (const int degrees : {-270, -90, 0, 90, 180, 270, 360, 450}) {
      const Image result = rotatedToFit(stream(), white, degrees, {interpolation});
      EXPECT_EQ(result.width(), degrees % 180 == 0 ? 7 : 5);
      EXPECT_EQ(samplesOf(result), Samples(35, 255));
    }
  }
}

TEST_P(Warp, CopiesKeepColourUnderZeroAlphaAndEveryBitOfAFloat) {
  const Image hidden = imageOf({2, 1, 4}, {9, 8, 7, 0, 1, 2, 3, 255});
  EXPECT_EQ(samplesOf(rotatedToFit(stream(), hidden, 180, {Interpolation::Cubic})),
            (Samples{1, 2, 3, 255, 9, 8, 7, 0}));
  const Image floats = imageOf({2, 2, 1, SampleType::F32}, {-std::nan("5"), -0.0, INFINITY, 1e-42});
  EXPECT_TRUE(sameBytes(rotatedToFit(stream(), rotatedToFit(stream(), floats, 90), -90), floats));
}

TEST_P(Warp, IdentityAtAnyScaleKeepsTheBytes) {
  for (const int side : {1, 4}) {
    const Image image = noiseImage({side, side, 4}, 9);
    EXPECT_TRUE(sameBytes(warped(stream(), image, {}, {side, side}), image));
    EXPECT_TRUE(sameBytes(warped(stream(), image, {{2, 0, 0, 0, 2, 0, 0, 0, 2}}, {side, side}), image));
  }
}

TEST_P(Warp, SamplesBetweenPixelsFinely) {
  EXPECT_EQ(samplesOf(warped(stream(), imageOf({2, 1}, {0, 255}), Matrix3::shift(-0.2, 0), {1, 1})),
            Samples{51});
}

TEST_P(Warp, ShiftsRowsAndColumnsLongerThanSixteenBits) {
  const auto ramp = [](int x, int y, int) { return std::max(x, y) % 251; };
  EXPECT_EQ(
      sampleAt(warped(stream(), makeImage({40000, 2}, ramp), Matrix3::shift(-100, 0), {40000, 2}), 39800, 0),
      242);
  EXPECT_EQ(
      sampleAt(warped(stream(), makeImage({2, 40000}, ramp), Matrix3::shift(0, -100), {2, 40000}), 0, 39800),
      242);
}

TEST_P(Warp, HugeShiftsDoNotOverflow) {
  const Image image = noiseImage({7, 3}, 10);
  for (const Border border : kWarpBorders) {
    expectRight(image, Matrix3::shift(5e9 + 0.25, -5e9), {7, 3}, {.border = border, .fill = {33}});
  }
  EXPECT_EQ(samplesOf(warped(stream(), image, Matrix3::shift(1e300, 0), {7, 3}, {.fill = {33}})),
            Samples(21, 33));
}

TEST_P(Warp, TransparentPixelsLeaveNoFringe) {
  const Image image = imageOf({2, 1, 4}, {255, 255, 255, 255, 0, 0, 0, 0});
  EXPECT_EQ(samplesOf(warped(stream(), image, Matrix3::shift(-0.5, 0), {1, 1})),
            (Samples{255, 255, 255, 128}));
}

TEST_P(Warp, FiveBorders) {
  const Samples expected[] = {
      {0, 0, 10, 20}, {10, 10, 10, 20}, {20, 10, 10, 20}, {30, 20, 10, 20}, {30, 40, 10, 20}};
  for (int i = 0; i < 5; ++i) {
    const Image image = imageOf({4, 1}, {10, 20, 30, 40});
    EXPECT_EQ(samplesOf(warped(stream(), image, Matrix3::shift(2, 0), {4, 1}, {.border = kWarpBorders[i]})),
              expected[i]);
  }
}

TEST_P(Warp, NansAndInfinitiesGiveTheSameBitsEverywhere) {
  const Samples specials = {0.5, -std::nan("7"), 0.25, INFINITY, -INFINITY, -0.0, 1e-42, 3e38, 1, 1, 1};
  for (const int channels : {1, 2}) {
    const Image image = makeImage({40, 30, channels, SampleType::F32}, [&](int x, int y, int c) {
      return specials[(x / 3 + y / 3 * 5 + c) % specials.size()];
    });
    const auto compute = [&](Stream& on) { return rotatedToFit(on, image, 31, {.fill = {NAN, 1}}); };
    EXPECT_TRUE(sameBytes(compute(stream()), onBaseline(compute)));
  }
}

TEST_P(Warp, ANanDoesNotSpreadThroughAWeightOfZero) {
  const Image image = makeImage({5, 5, 1, SampleType::F32}, [](int, int y, int) { return y == 2 ? NAN : 1; });
  for (const Interpolation interpolation : kInterpolations) {
    const Samples samples =
        samplesOf(warped(stream(), image, Matrix3::shift(0.5, 0), {5, 5}, {interpolation, Border::Wrap}));
    EXPECT_EQ(std::count(samples.begin(), samples.end(), 1), 20);
  }
}

TEST_P(Warp, AntialiasingAveragesTheFootprint) {
  const Image stripes = makeImage({90, 30}, [](int x, int, int) { return x % 2 * 255; });
  const Matrix3 third = aboutCentres(Matrix3::scale(1.0 / 3, 1.0 / 3), {90, 30}, {30, 10});
  const Image result = warped(stream(), stripes, third, {30, 10}, {.antialias = true});
  EXPECT_TRUE(closeTo(
      result, [](int x, int, int) { return x % 2 == 0 ? 85 : 170; }, 0));
}

TEST_P(Warp, AntialiasingIsABoxFilterWeightedByAlpha) {
  for (const SampleType type : kAllSampleTypes) {
    const Image image = noiseImage({40, 24, 2, type}, 11);
    const Matrix3 quarter = aboutCentres(Matrix3::scale(0.25, 0.25), {40, 24}, {10, 6});
    const auto mean = [&](int x, int y, int c) {
      double sums[2] = {};
      for (int i = 0; i < 16; ++i) {
        const double alpha = sampleAt(image, 4 * x + i % 4, 4 * y + i / 4, 1);
        sums[0] += alpha * sampleAt(image, 4 * x + i % 4, 4 * y + i / 4, 0);
        sums[1] += alpha;
      }
      return c == 0 ? sums[0] / sums[1] : sums[1] / 16;
    };
    EXPECT_TRUE(closeTo(warped(stream(), image, quarter, {10, 6}, {.antialias = true}), mean,
                        type == SampleType::F32 ? 1e-5 : 0.52));
  }
}

TEST_P(Warp, AntialiasingLeavesWhatDoesNotShrinkAlone) {
  // A map that only enlarges, and is perspective so that each pixel is decided on its own.
  const Matrix3 matrix{{1.5, 0.2, 3, -0.2, 1.5, 2, 1e-4, 2e-4, 1}};
  for (const Interpolation interpolation : kInterpolations) {
    for (const ImageShape shape :
         {ImageShape{40, 30, 3}, ImageShape{40, 30, 4}, ImageShape{40, 30, 1, SampleType::F32}}) {
      const Image image = noiseImage(shape, 12);
      EXPECT_TRUE(sameBytes(
          warped(stream(), image, matrix, {70, 50}, {.interpolation = interpolation, .antialias = true}),
          warped(stream(), image, matrix, {70, 50}, {interpolation})));
    }
  }
}

TEST_P(Warp, AntialiasedPerspectiveIsTheSameEverywhere) {
  const Image image = noiseImage({120, 120, 3}, 13);
  for (const Interpolation interpolation : kInterpolations) {
    const Sampling sampling{.interpolation = interpolation, .border = Border::Reflect, .antialias = true};
    const auto compute = [&](Stream& on) {
      return warped(on, image, {{1, 0, 0, 0, 1, 0, 0, 0.03, 1}}, {40, 40}, sampling);
    };
    EXPECT_TRUE(sameBytes(compute(stream()), onBaseline(compute)));
  }
}

}  // namespace
}  // namespace warpix::test
