#include "vision/compare/comparison.hpp"

#include <algorithm>
#include <random>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "visualize/difference_picture.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Comparison);

Difference differenceOn(Stream& stream, const Image& first, const Image& second, double tolerance = 0) {
  return measureDifference(stream, stream.copyToDevice(first), stream.copyToDevice(second), tolerance);
}

Similarity similarityOn(Stream& stream, const Image& first, const Image& second,
                        const std::vector<PixelBounds>& ignored = {}) {
  return measureSimilarity(stream, stream.copyToDevice(first), stream.copyToDevice(second),
                           IgnoredArea(first.shape(), ignored));
}

/// A copy with one sample in `oneIn` drawn anew, and with its rows' padding unlike the original's.
Image withScatteredChanges(const Image& image, unsigned oneIn, std::mt19937& random) {
  const Image other = noiseImage(image.shape(), random());
  Image changed = makeImage(image.shape(), [&](int x, int y, int c) {
    return sampleAt(random() % oneIn == 0 ? other : image, x, y, c);
  });
  const ImageShape& shape = image.shape();
  for (int y = 0; y < shape.height; ++y)
    std::fill(changed.row(y) + shape.rowBytes(), changed.row(y) + shape.stride(), 0xFF);
  return changed;
}

Difference plainDifference(const Image& first, const Image& second, double tolerance) {
  Difference expected;
  for (int y = 0; y < first.height(); ++y) {
    for (int x = 0; x < first.width(); ++x) {
      float furthest = 0;
      for (int c = 0; c < first.channels(); ++c) {
        const double gap = std::fabs(sampleAt(first, x, y, c) - sampleAt(second, x, y, c));
        expected.squares += gap * gap;
        furthest = std::max(furthest, float(gap));
      }
      expected.largest = std::max(expected.largest, furthest);
      if (furthest <= tolerance) continue;
      ++expected.differing;
      PixelBounds& box = expected.bounds;
      box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x), y};
    }
  }
  return expected;
}

/// Equation 13 of Wang et al. as they wrote it, for the window around (x, y) of an image of one channel.
double plainSsim(const Image& first, const Image& second, int x, int y) {
  double total = 0;
  std::array<double, 5> sums = {};
  for (int dy = -5; dy <= 5; ++dy) {
    for (int dx = -5; dx <= 5; ++dx) {
      const double weight = std::exp(-(dx * dx + dy * dy) / (2 * 1.5 * 1.5));
      const double a = sampleAt(first, x + dx, y + dy) / whiteOf(first.type());
      const double b = sampleAt(second, x + dx, y + dy) / whiteOf(first.type());
      sums = {sums[0] + weight * a, sums[1] + weight * b, sums[2] + weight * a * a, sums[3] + weight * b * b,
              sums[4] + weight * a * b};
      total += weight;
    }
  }
  for (double& sum : sums) sum /= total;
  const auto [a, b, aa, bb, ab] = sums;
  return (2 * a * b + 1e-4) * (2 * (ab - a * b) + 9e-4) /
         ((a * a + b * b + 1e-4) * (aa - a * a + bb - b * b + 9e-4));
}

TEST_P(Comparison, AgreesWithScikitImage) {
  struct Case {
    ImageShape shape;
    double scale;
    int noise;
    double psnr;
    double ssim;
  };
  // From scripts/comparison_figures.py with scikit-image 0.26.0.
  const Case cases[] = {
      {{11, 11, 1, SampleType::U8}, 1, 40, 21.4304162702, 0.1696632587},
      {{150, 90, 3, SampleType::U8}, 1, 6, 36.5123044645, 0.9797795394},
      {{67, 41, 4, SampleType::U8}, 1, 128, 11.9395411980, 0.3454849461},
      {{40, 33, 2, SampleType::U16}, 257, 20, 26.8311841203, 0.8614643995},
      {{33, 80, 3, SampleType::F32}, 0.00390625, 10, 32.6012564418, 0.9588738634},
      {{48, 24, 1, SampleType::F32}, 4.0, 3, -18.8444919971, 0.9912286618},
  };
  const auto level = [](int x, int y, int c) {
    return (3 * x + 2 * y + 50 * c + 90 * (x / 8 % 2) * (y / 8 % 2)) % 256;
  };
  for (const Case& pair : cases) {
    SCOPED_TRACE(describe(pair.shape));
    const Image golden =
        makeImage(pair.shape, [&](int x, int y, int c) { return level(x, y, c) * pair.scale; });
    const Image actual = makeImage(pair.shape, [&](int x, int y, int c) {
      const int noise = (x * x * 7 + y * y * 13 + x * y * 5 + c * 11) % (2 * pair.noise + 1) - pair.noise;
      return std::clamp(level(x, y, c) + noise, 0, 255) * pair.scale;
    });
    const double white = whiteOf(pair.shape.type);
    const auto samples = double(pair.shape.pixels() * pair.shape.channels);
    EXPECT_NEAR(peakSignalToNoise(differenceOn(stream(), golden, actual).squares / samples / white / white),
                pair.psnr, 1e-9);
    EXPECT_NEAR(similarityOn(stream(), golden, actual).mean().value_or(-2), pair.ssim, 1e-5);
  }
}

TEST_P(Comparison, MatchesThePlainReferenceAndTheBaselineOnRandomPairs) {
  std::mt19937 random(6);
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const ImageShape& shape :
           {ImageShape{1, 1, channels, type},
            ImageShape{int(125 + random() % 20), int(11 + random() % 9), channels, type},
            ImageShape{int(9 + random() % 8), int(72 + random() % 6), channels, type},
            ImageShape{int(26 + random() % 20), int(127 + random() % 9), channels, type}}) {
        SCOPED_TRACE(describe(shape));
        const Image golden = noiseImage(shape, random());
        const Image actual = withScatteredChanges(golden, random() % 2 == 0 ? 2 : 300, random);
        const double tolerance = random() % 2 == 0 ? 0 : whiteOf(type) / 4;
        const Difference found = differenceOn(stream(), golden, actual, tolerance);
        const Difference expected = plainDifference(golden, actual, tolerance);
        EXPECT_EQ(found.differing, expected.differing);
        EXPECT_EQ(found.bounds, expected.bounds);
        EXPECT_EQ(found.largest, expected.largest);
        EXPECT_NEAR(found.squares, expected.squares, type == SampleType::F32 ? expected.squares * 1e-6 : 0);
        EXPECT_EQ(found,
                  onBaseline([&](Stream& cpu) { return differenceOn(cpu, golden, actual, tolerance); }));
        const auto loss = [&](Stream& device) {
          return similarityOn(device, golden, actual, {{3, 6, 7, 8}}).loss;
        };
        EXPECT_EQ(loss(stream()), onBaseline(loss));
      }
    }
  }
}

TEST_P(Comparison, LargeImagesOfBytesHaveExactFigures) {
  std::mt19937 random(8);
  const Image golden = noiseImage({1203, 1750, 1}, 1);
  const Image actual = withScatteredChanges(golden, 5000, random);
  EXPECT_EQ(differenceOn(stream(), golden, actual, 100), plainDifference(golden, actual, 100));
  const auto loss = [&](Stream& device) { return similarityOn(device, golden, actual).loss; };
  EXPECT_EQ(loss(stream()), onBaseline(loss));
}

TEST_P(Comparison, FindsOneLevelAtEveryCornerOfItsTiles) {
  const ImageShape shape = {257, 33, 4, SampleType::U16};
  const Image golden = makeImage(shape, [](int, int, int) { return 65534; });
  Image actual = makeImage(shape, [](int, int, int) { return 65534; });
  for (const int y : {0, 15, 16, 32}) {
    for (const int x : {0, 127, 128, 256}) {
      ++actual.row<uint16_t>(y)[4 * x + 3];
      EXPECT_EQ(differenceOn(stream(), golden, actual), (Difference{1, {x, y, x, y}, 1, 1}));
      EXPECT_EQ(differenceOn(stream(), golden, actual, 0.99999999999).differing, 1);
      EXPECT_EQ(differenceOn(stream(), golden, actual, 1).differing, 0);
      --actual.row<uint16_t>(y)[4 * x + 3];
    }
  }
}

TEST_P(Comparison, NanEqualsOnlyNanAndNoToleranceExcusesIt) {
  const auto one = [](double value) { return imageOf({1, 1, 1, SampleType::F32}, {value}); };
  for (const auto& [a, b] : {std::pair<double, double>{NAN, -NAN}, {INFINITY, INFINITY}, {0.0, -0.0}})
    EXPECT_EQ(differenceOn(stream(), one(a), one(b)), Difference()) << a;
  for (const auto& [a, b] :
       {std::pair<double, double>{0, NAN}, {NAN, 0}, {NAN, INFINITY}, {INFINITY, -INFINITY}, {1, INFINITY}}) {
    const Difference found = differenceOn(stream(), one(a), one(b), 1e300);
    EXPECT_EQ(found.differing, 1) << a << " " << b;
    EXPECT_EQ(found.largest, kInfiniteDistance);
  }
  const Difference denormal = differenceOn(stream(), one(0), one(0x1p-149));
  EXPECT_EQ(denormal, (Difference{1, {0, 0, 0, 0}, 0x1p-149F, 0x1p-298}));
}

TEST_P(Comparison, SsimLeavesOutIgnoredCentresAndSharedNans) {
  std::mt19937 random(7);
  const Image golden = noiseImage({20, 16, 1, SampleType::F32}, 1);
  const Image actual = withScatteredChanges(golden, 5, random);
  double sum = 0;
  for (int y = 5; y < 11; ++y) {
    for (int x = 5; x < 15; ++x) sum += x <= 8 && y <= 6 ? 0 : plainSsim(golden, actual, x, y);
  }
  const Similarity found = similarityOn(stream(), golden, actual, {{-4, 0, 8, 5}, {2, 3, 8, 6}});
  EXPECT_EQ(found.windows, 52);
  EXPECT_NEAR(found.mean().value_or(-2), sum / 52, 1e-6);

  const auto lossWithHole = [&](double hole) {
    const auto punched = [&](const Image& image) {
      return makeImage(image.shape(),
                       [&](int x, int y, int) { return x == 9 ? hole : sampleAt(image, x, y); });
    };
    return similarityOn(stream(), punched(golden), punched(actual)).loss;
  };
  EXPECT_EQ(lossWithHole(NAN), lossWithHole(0));
  EXPECT_EQ(lossWithHole(-INFINITY), lossWithHole(0));
}

TEST(DifferencePicture, KeepsALonePixelWhenItShrinks) {
  ThreadPool threads(2);
  const ImageShape shape = {300, 200, 3};
  const Image golden = makeImage(shape, [](int, int, int) { return 100; });
  const Image actual =
      makeImage(shape, [](int x, int y, int c) { return x == 299 && y == 7 && c == 2 ? 101 : 100; });
  const Image marks = markPixels(threads, golden, actual, 0, IgnoredArea(shape, {}));
  const Image picture = paintMarks(threads, marks, noiseImage({30, 20, 3}, 1));
  for (int y = 0; y < 20; ++y) {
    for (int x = 0; x < 30; ++x)
      EXPECT_EQ(sampleAt(picture, x, y, 1) == 0, x == 29 && y == 0) << x << "," << y;
  }
}

TEST(DifferencePicture, APreviewIsTheMeansOfBlocks) {
  const Image picture = imageOf({3, 3}, {0, 10, 50, 20, 30, 70, 1, 3, 255});
  EXPECT_FALSE(previewWithin(picture, 3));
  EXPECT_EQ(samplesOf(previewWithin(picture, 2).value_or(Image())), (std::vector<double>{15, 60, 2, 255}));
}

TEST_P(Comparison, BandsGiveTheFiguresOfTheirPlanes) {
  std::mt19937 random(5);
  for (const int bands : {5, 9, kMaxBands}) {
    const Image first = noiseImage({14, 12, bands, SampleType::U16, ChannelKind::Numbers}, 1);
    const Image second = withScatteredChanges(first, 4 * bands, random);
    EXPECT_EQ(differenceOn(stream(), first, second, 9000), plainDifference(first, second, 9000));
    const std::vector<PixelBounds> ignored = {{5, 5, 6, 5}};
    double loss = 0;
    for (int band = 0; band < bands; ++band) {
      const auto plane = [&](const Image& image) {
        return makeImage({14, 12, 1, SampleType::U16},
                         [&](int x, int y, int) { return sampleAt(image, x, y, band); });
      };
      loss += similarityOn(stream(), plane(first), plane(second), ignored).loss;
    }
    const Similarity whole = similarityOn(stream(), first, second, ignored);
    EXPECT_EQ(whole.loss, loss);
    EXPECT_EQ(whole.windows, 6 * bands);
  }
}

TEST(Gaps, OfIntegersEqualEachOtherAndAreFarFromAnyValue) {
  const auto row = [](float noData, std::array<int, 4> samples) {
    ImageShape shape{4, 1};
    shape.setNoData(noData);
    return makeImage(shape, [&](int x, int, int) { return samples.at(x); });
  };
  Image first = row(0, {0, 0, 254, 7}), second = row(255, {255, 1, 255, 7});
  IgnoredArea ignored(first.shape(), {});
  reconcileGaps(first, second, ignored);
  EXPECT_EQ(samplesOf(first), (std::vector<double>{0, 255, 254, 7}));
  EXPECT_EQ(samplesOf(second), (std::vector<double>{0, 1, 0, 7}));
  EXPECT_EQ(samplesOf(ignored.mask()), (std::vector<double>{1, 0, 0, 0}));
}

}  // namespace
}  // namespace warpix::test
