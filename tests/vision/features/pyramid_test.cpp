#include "vision/features/pyramid.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Pyramid);

constexpr Size kLevelSizes[] = {{1, 1}, {2, 19}, {33, 3}, {131, 37}};

TEST_P(Pyramid, BlurIsAGaussianWithMirroredBorders) {
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (const Size size : kLevelSizes) {
      const Image image = noiseImage({size.width, size.height, 1, type}, 1);
      for (const int radius : {3, 4, 5, 7, 10}) {
        const double sigma = radius / 3.0;
        const auto blur = [&](Stream& on) {
          return on.toHost(blurLevel(on, on.copyToDevice(image), sigma, radius));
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

TEST_P(Pyramid, ScalingInterpolatesAtTheStatedPositions) {
  for (const SampleType type : {SampleType::U8, SampleType::U16}) {
    for (const Size size : kLevelSizes) {
      const Image image = noiseImage({size.width, size.height, 1, type}, 2);
      for (const double step : {0.5, 1.25, 2.0}) {
        const double origin = (step - 1) / 2;
        const Size scaled = {int(std::ceil(size.width / step)), int(std::ceil(size.height / step))};
        const auto scale = [&](Stream& on) {
          return on.toHost(scaleLevel(on, on.copyToDevice(image), scaled, origin, step));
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
