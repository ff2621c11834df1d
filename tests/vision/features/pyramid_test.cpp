#include "vision/features/pyramid.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Pyramid);

constexpr Size kLevelSizes[] = {{1, 1}, {2, 19}, {33, 3}, {131, 37}, {523, 61}};

TEST_P(Pyramid, BlurIsAGaussianWithMirroredBorders) {
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (const Size size : kLevelSizes) {
      const Image image = noiseImage({size.width, size.height, 1, type}, 1);
      for (const int radius : {3, 4, 5, 6, 7, 8}) {
        const double sigma = radius / 3.0;
        const auto blur = [&](Stream& on) {
          Image result = on.image(image.shape());
          Image halved = on.image(image.shape().resized((size.width + 1) / 2, (size.height + 1) / 2));
          on.run(LevelBlur(sigma, radius).of(on.copyToDevice(image).view(), result.view(), halved.view()));
          result = on.toHost(std::move(result));
          EXPECT_TRUE(closeTo(
              on.toHost(std::move(halved)), [&](int x, int y, int) { return sampleAt(result, 2 * x, 2 * y); },
              0));
          return result;
        };
        cv::Mat exact;
        cv::GaussianBlur(cv::Mat(samplesOf(image), true).reshape(1, size.height), exact,
                         {2 * radius + 1, 2 * radius + 1}, sigma, sigma, cv::BORDER_REFLECT_101);
        const Image result = blur(stream());
        EXPECT_TRUE(closeTo(
            result, [&](int x, int y, int) { return exact.at<double>(y, x); }, 0.53));
        EXPECT_TRUE(sameBytes(result, onBaseline(blur)));
      }
    }
  }
}

TEST_P(Pyramid, AChainIsItsBlursInTurn) {
  for (const Size size : {Size{1, 1}, {2, 19}, {33, 3}, {131, 67}, {523, 401}}) {
    const Image image = stream().toDevice(noiseImage({size.width, size.height, 1, SampleType::U16}, 3));
    Image halved = stream().image(image.shape().resized((size.width + 1) / 2, (size.height + 1) / 2));
    Image chained[BlurChainKernel::kLength], single[BlurChainKernel::kLength];
    BlurChainKernel chain;
    for (int i = 0; i < BlurChainKernel::kLength; ++i) {
      const LevelBlur blur(1.3 + i, BlurChainKernel::kMaxRadii[i] - i % 2);
      chained[i] = stream().image(image.shape());
      single[i] = stream().image(image.shape());
      chain.blurs[i] = blur.of((i == 0 ? image : chained[i - 1]).view(), chained[i].view());
      stream().run(blur.of((i == 0 ? image : single[i - 1]).view(), single[i].view()));
    }
    chain.blurs[1].halved = halved.view();
    stream().run(chain);
    for (int i = 0; i < BlurChainKernel::kLength; ++i) {
      single[i] = stream().toHost(std::move(single[i]));
      EXPECT_TRUE(sameBytes(stream().toHost(std::move(chained[i])), single[i]));
    }
    EXPECT_TRUE(closeTo(
        stream().toHost(std::move(halved)),
        [&](int x, int y, int) { return sampleAt(single[1], 2 * x, 2 * y); }, 0));
  }
}

TEST_P(Pyramid, ScalingInterpolatesAtTheStatedPositions) {
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (const Size size : kLevelSizes) {
      const Image image = noiseImage({size.width, size.height, 1, type}, 2);
      for (const double step : {0.5, 1.25, 2.0}) {
        const double origin = (step - 1) / 2;
        const Size scaled = {int(std::ceil(size.width / step)), int(std::ceil(size.height / step))};
        const auto scale = [&](Stream& on) {
          Image result = on.image(image.shape().resized(scaled.width, scaled.height));
          on.run(levelScaling(on.copyToDevice(image).view(), result.view(), origin, step));
          return on.toHost(std::move(result));
        };
        const auto exact = [&](int x, int y, int) {
          const double u = std::clamp(origin + step * x, 0.0, size.width - 1.0);
          const double v = std::clamp(origin + step * y, 0.0, size.height - 1.0);
          const auto inRow = [&](int row) {
            return std::lerp(sampleAt(image, int(u), row), sampleAt(image, int(std::ceil(u)), row),
                             u - int(u));
          };
          return std::lerp(inRow(int(v)), inRow(int(std::ceil(v))), v - int(v));
        };
        const Image result = scale(stream());
        EXPECT_TRUE(closeTo(result, exact, 1));
        EXPECT_TRUE(sameBytes(result, onBaseline(scale)));
      }
    }
  }
}

}  // namespace
}  // namespace warpix::test
