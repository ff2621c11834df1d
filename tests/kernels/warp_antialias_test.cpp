#include "kernels/warp/warp_tile.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/separable_warp.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(WarpAntialias);

/// The tests of `warp` judge the values. This one holds the fast loops to the general path's bytes.
TEST_P(WarpAntialias, EveryPixelTypeHasTheBytesOfTheGeneralPath) {
  constexpr Size kCanvas = {70, 34};
  const Matrix3 turn = aboutCentres(Matrix3::rotation(17) * Matrix3::scale(2.5, 1.5), kCanvas, {150, 60});
  const Matrix3 inverses[] = {
      turn, {{0.7, 0, -3, 0.1, 0.7, -3, -0.008, -0.004, 1}}, Matrix3::shift(9, 5) * Matrix3::scale(1.9, 1.1)};
  int round = 0;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Image image = noiseImage({150, 60, channels, type}, channels);
      const Image onDevice = stream().copyToDevice(image);
      for (const int taps : {1, 2, 2, 2, 4}) {
        const Image expected({kCanvas.width, kCanvas.height, channels, type});
        WarpKernel kernel{.source = image.view(),
                          .target = expected.view(),
                          .interpolation = Interpolation(taps),
                          .border = round % 4 == 3 ? Border::Reflect : Border::Constant,
                          .maxSamplesPerAxis = 4,
                          .fill = {1, 0, 1, float(round % 2)}};
        std::copy_n(inverses[round++ % 3].values.begin(), 9, kernel.inverse);
        warpTileByPixels(kernel, {0, 0, kCanvas.width, kCanvas.height});
        Image result = stream().image(expected.shape());
        kernel.source = onDevice.view();
        kernel.target = result.view();
        stream().run(kernel);
        EXPECT_TRUE(sameBytes(stream().toHost(std::move(result)), expected)) << "round " << round;
      }
    }
  }
}

/// A kernel that shrinks `image` into the middle of `target`.
WarpKernel shrinkingKernel(const Image& image, const Image& target, const Matrix3& step, Border border,
                           int taps) {
  const Matrix3 inverse =
      aboutCentres(step, {target.width(), target.height()}, {image.width(), image.height()});
  WarpKernel kernel{.source = image.view(),
                    .target = target.view(),
                    .interpolation = Interpolation(taps),
                    .border = border,
                    .maxSamplesPerAxis = 4};
  std::copy_n(inverse.values.begin(), 9, kernel.inverse);
  return kernel;
}

TEST_P(WarpAntialias, SkippingAReplicatedBorderChangesNoByte) {
  int round = 0;
  for (const double degrees : {0, 90, 180, 20}) {
    for (const SampleType type : {SampleType::U8, SampleType::U16}) {
      const Image image = noiseImage({23, 19, 1 + round % 4, type}, round);
      const Image onDevice = stream().copyToDevice(image);
      const Image expected(image.shape().resized(200, 90));
      const Matrix3 step = Matrix3::rotation(degrees) * Matrix3::scale(2.5, 1.7);
      WarpKernel kernel = shrinkingKernel(image, expected, step, Border::Replicate, 1 << round++ % 3);
      warpTileByPixels(kernel, {0, 0, 200, 90});
      Image result = stream().image(expected.shape());
      kernel.source = onDevice.view();
      kernel.target = result.view();
      stream().run(kernel);
      EXPECT_TRUE(sameBytes(stream().toHost(std::move(result)), expected)) << "round " << round;
    }
  }
}

TEST_P(WarpAntialias, TheSeparableFilterGivesTheMeanOfTheSamples) {
  int round = 0;
  for (const Border border : {Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap}) {
    for (const SampleType type : kAllSampleTypes) {
      const int channels = 1 + round % 4;
      const Image noise = noiseImage({23, 3, channels, type}, round);
      // Alpha stays clear of 0, under which colour is ill-conditioned.
      const Image image = makeImage(
          noise.shape(), [&](int x, int y, int c) { return (sampleAt(noise, x, y, c) + whiteOf(type)) / 2; });
      const Image expected(image.shape().resized(40, 9));
      const WarpKernel kernel =
          shrinkingKernel(image, expected, Matrix3::scale(-2.6, 3.3), border, 1 << (round + round / 3) % 3);
      warpTileByPixels(kernel, {0, 0, 40, 9});
      const auto compute = [&](Stream& on) {
        return on.toHost(warpSeparably(on, on.copyToDevice(image), kernel));
      };
      const Image result = compute(stream());
      const auto mean = [&](int x, int y, int c) { return sampleAt(expected, x, y, c); };
      EXPECT_TRUE(closeTo(result, mean, type == SampleType::F32 ? 1e-6 : 1)) << "round " << round;
      EXPECT_TRUE(sameBytes(result, onBaseline(compute))) << "round " << round;
      ++round;
    }
  }
}

}  // namespace
}  // namespace warpix::test
