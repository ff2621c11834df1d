#include "kernels/warp/warp_tile.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/geometry/canvas.hpp"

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

}  // namespace
}  // namespace warpix::test
