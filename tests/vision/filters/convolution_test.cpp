#include "vision/filters/convolution.hpp"

#include <numeric>
#include <random>

#include "core/error.hpp"
#include "tests/support/borders.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Convolve);

constexpr Border kFilterBorders[] = {Border::Constant, Border::Replicate, Border::Reflect, Border::Reflect101,
                                     Border::Wrap};

Image convolvedOn(Stream& stream, const Image& image, const Convolution& filter, Border border) {
  return stream.toHost(filter.apply(stream, stream.copyToDevice(image), border));
}

testing::AssertionResult isCorrelationOf(const Image& result, const Image& image,
                                         const std::vector<double>& weights, int width, Border border) {
  const int height = int(weights.size()) / width;
  const auto expected = [&](int x, int y, int c) {
    double sum = 0;
    for (int i = 0; i < width * height; ++i)
      sum += weights[i] *
             paddedSampleAt(image, x + i % width - width / 2, y + i / width - height / 2, c, border);
    return image.type() == SampleType::F32 ? sum : std::clamp<double>(sum, 0, whiteOf(image.type()));
  };
  const SampleType type = image.type();
  return closeTo(result, expected, type == SampleType::U8 ? 0.501 : type == SampleType::U16 ? 0.6 : 1e-5);
}

std::vector<double> randomWeights(int width, int height, bool separable, std::mt19937& random) {
  std::uniform_real_distribution<double> draw(-0.5, 1.5);
  std::vector<double> weights(size_t(width) * height);
  for (double& weight : weights) weight = draw(random) * 2 / (width * height);
  for (int y = 1; separable && y < height; ++y) {
    const double factor = draw(random);
    for (int x = 0; x < width; ++x) weights[y * width + x] = weights[x] * factor;
  }
  return weights;
}

TEST_P(Convolve, AgreesWithDoublesInTheBytesOfEveryDevice) {
  struct Case {
    int width, height, kernelWidth, kernelHeight;
  };
  constexpr Case kCases[] = {{37, 11, 3, 3}, {1031, 2, 4, 2}, {3, 2, 9, 7}, {1, 1, 2, 3},
                             {18, 9, 5, 4},  {21, 5, 1, 5},   {6, 6, 7, 1}};
  std::mt19937 random(1);
  int turn = 0;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const Case& sizes : kCases) {
        const Border border = kFilterBorders[++turn % 5];
        const bool separable = turn % 2 == 0;
        const Image image = noiseImage({sizes.width, sizes.height, channels, type}, turn);
        const auto weights = randomWeights(sizes.kernelWidth, sizes.kernelHeight, separable, random);
        const Convolution filter(weights, sizes.kernelWidth);
        ASSERT_EQ(filter.separable(), separable || sizes.kernelWidth == 1 || sizes.kernelHeight == 1);
        const auto compute = [&](Stream& on) { return convolvedOn(on, image, filter, border); };
        const Image result = compute(stream());
        SCOPED_TRACE(describe(image.shape()));
        ASSERT_TRUE(isCorrelationOf(result, image, weights, sizes.kernelWidth, border));
        ASSERT_TRUE(sameBytes(result, onBaseline(compute)));
      }
    }
  }
}

TEST_P(Convolve, BatchesOfEveryKindHaveTheBytesOfSingleImagesOnTheBaseline) {
  std::vector<Image> images;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 5; ++channels) {
      const ChannelKind kind = channels == 5 ? ChannelKind::Numbers : ChannelKind::Colour;
      for (const int width : {1, 16 + channels % 2, 1090 / channels})
        images.push_back(noiseImage({width, 7 + 2 * channels, channels, type, kind}, width));
      if (type == SampleType::F32) images.back().row<float>(3)[40] = channels == 1 ? INFINITY : NAN;
    }
  }
  std::mt19937 random(3);
  std::vector<Convolution> filters = {Convolution::gaussian(2),
                                      Convolution::box(3),
                                      Convolution::box(8),
                                      Convolution({0.25, -0.5, 0, 0.125, 1.75, 3, -2, 0, 0.5}, 3),
                                      Convolution({1, -2, 1, 2, -4, 2}, 3),
                                      Convolution({70001, -70000, 1, -70001, 70000, 0}, 3),
                                      Convolution({0, 1, 0, 2, 0, 3, 0, -1, 0}, 3, true),
                                      Convolution({1, 0, 0, 2, 3, 0, 0, 1, 0, 5}, 5, true)};
  for (const auto& [width, height] :
       {std::pair(3, 2), {2, 3}, {1, 3}, {3, 1}, {128, 9}, {2, 128}, {5, 125}, {129, 2}})
    filters.emplace_back(randomWeights(width, height, width > 3 && height > 3, random), width);
  std::vector<Image> sources;
  std::vector<const Image*> batch;
  sources.reserve(images.size());
  batch.reserve(images.size());
  for (const Image& image : images) batch.push_back(&sources.emplace_back(stream().copyToDevice(image)));
  for (size_t turn = 0; turn < filters.size(); ++turn) {
    const Border border = kFilterBorders[turn % 5];
    const SampleType least = turn == 1 ? SampleType::U16 : SampleType::U8;
    std::vector<Image> results = filters[turn].apply(stream(), batch, border, least);
    for (size_t i = 0; i < images.size(); ++i) {
      const Image expected = onBaseline([&](Stream& cpu) {
        return filters[turn].apply(cpu, images[i], border, std::max(images[i].type(), least));
      });
      ASSERT_TRUE(sameBytes(stream().toHost(std::move(results[i])), expected))
          << "filter " << turn << ", " << describe(images[i].shape());
    }
  }
}

TEST_P(Convolve, WholeWeightsGiveExactBytes) {
  const std::pair<std::vector<double>, int> filters[] = {{{0, -1, 0, -1, 5, -1, 0, -1, 0}, 3},
                                                         {{-1, 0, 1, -2, 0, 2, -1, 0, 1}, 3},
                                                         {{1, 0, -2, 1, 0, 3, -1, -1}, 4},
                                                         {{64, -64}, 1},
                                                         {{65, -64}, 2},
                                                         {{1, 0, 0, 0, 0, 0, -1}, 7}};
  int turn = 0;
  for (const auto& [weights, width] : filters) {
    for (const Border border : kFilterBorders) {
      for (const int imageWidth : {2, 133}) {
        const Image image = noiseImage({imageWidth, 4, 1 + ++turn / 2 % 4}, 3);
        const Image result = convolvedOn(stream(), image, Convolution(weights, width), border);
        ASSERT_TRUE(isCorrelationOf(result, image, weights, width, border)) << turn;
      }
    }
  }
}

TEST_P(Convolve, TheLongestKernelsWork) {
  std::mt19937 random(2);
  const Image image = noiseImage({5, 3, 4, SampleType::U16}, 1);
  const auto weights = randomWeights(Convolution::kMaxSide, 1, false, random);
  for (const int width : {1, int(Convolution::kMaxSide)}) {
    const Image result = convolvedOn(stream(), image, {weights, size_t(width)}, Border::Replicate);
    EXPECT_TRUE(isCorrelationOf(result, image, weights, width, Border::Replicate));
  }
}

TEST_P(Convolve, GaussianAndBoxHaveTheirWeights) {
  const Image image = noiseImage({20, 17, 1, SampleType::F32}, 4);
  std::vector<double> bell;
  for (int i = 0; i < 13 * 13; ++i) {
    const int x = i % 13 - 6;
    const int y = i / 13 - 6;
    bell.push_back(std::exp(-(x * x + y * y) / (2 * 1.5 * 1.5)));
  }
  const double sum = std::accumulate(bell.begin(), bell.end(), 0.0);
  for (double& weight : bell) weight /= sum;
  const Border border = Border::Reflect101;
  EXPECT_TRUE(isCorrelationOf(convolvedOn(stream(), image, Convolution::gaussian(1.5), border), image, bell,
                              13, border));
  EXPECT_TRUE(isCorrelationOf(convolvedOn(stream(), image, Convolution::box(6), border), image,
                              std::vector(36, 1.0 / 36), 6, border));
  EXPECT_TRUE(sameBytes(convolvedOn(stream(), image, Convolution::gaussian(1e-300), border), image));
}

TEST_P(Convolve, NanSpreadsOnlyWhereItHasWeight) {
  const Image image = imageOf({5, 1, 1, SampleType::F32}, {1, 2, NAN, 4, 5});
  const Image result = convolvedOn(stream(), image, {{1, 0, 1}, 3}, Border::Constant);
  EXPECT_TRUE(sameBytes(result, imageOf(image.shape(), {2, NAN, 6, NAN, 4})));
}

TEST_P(Convolve, ZeroOverANegativeSumHasNoSign) {
  const Image zeros = imageOf({3, 1, 1, SampleType::F32}, {0, 0, 0});
  EXPECT_TRUE(sameBytes(convolvedOn(stream(), zeros, {{-1, -2, -1}, 3, true}, Border::Replicate), zeros));
}

TEST(ConvolutionWeights, UnusableOnesAreErrors) {
  EXPECT_THROW(Convolution({}, 0), Error);
  EXPECT_THROW(Convolution({1, 2, 3}, 2), Error);
  EXPECT_THROW(Convolution({1, NAN}, 2), Error);
  EXPECT_THROW(Convolution({0.1, 0.2, -0.3}, 3, true), Error);
  EXPECT_THROW(Convolution(std::vector(Convolution::kMaxSide + 1, 1.0), 1), Error);
}

}  // namespace
}  // namespace warpix::test
