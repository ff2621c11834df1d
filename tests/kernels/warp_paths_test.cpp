// The tests of `warp` judge the values. These hold its short cuts to the bytes of the general path.
#include "kernels/warp/warp_tile.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/geometry/canvas.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(WarpPaths);

constexpr Border kBordersInTurn[] = {Border::Constant, Border::Reflect, Border::Wrap, Border::Replicate,
                                     Border::Reflect101};

/// `kernel` lacks only its images and its map.
testing::AssertionResult matchesGeneralPath(Stream& stream, const Image& image, Size canvas,
                                            const Matrix3& inverse, WarpKernel kernel) {
  const Image expected(image.shape().resized(canvas.width, canvas.height));
  kernel.source = image.view();
  kernel.target = expected.view();
  std::copy_n(inverse.values.begin(), 9, kernel.inverse);
  warpTileByPixels(kernel, {0, 0, canvas.width, canvas.height});
  const Image onDevice = stream.copyToDevice(image);
  Image result = stream.image(expected.shape());
  kernel.source = onDevice.view();
  kernel.target = result.view();
  stream.run(kernel);
  return sameBytes(stream.toHost(std::move(result)), expected) << " in " << describe(image.shape());
}

TEST_P(WarpPaths, PerspectivePositionsKeepEveryBit) {
  const Matrix3 inverses[] = {
      {{0.95, 0.3, -20, -0.3, 0.95, 30, 1e-5, 1e-5, 1}},
      {{0.95, 0.3, -20, -0.3, 0.95, 30, -3e-4, 9e-4, 1}},
      {{0.9, 0.1, 3, 0.2, 1.1, -2, 1e-3, 0.05, 1}},    // Too curved for a polynomial.
      {{0.5, 0.25, -3, 0, 0.75, 1, 0, 0, 1}},          // Every position is a multiple of the weights' unit.
      {{0.3, 0.1, -3, 0.1, 0.7, 1, 0, 0, 1}},          // Many are, but for rounding.
      {{1, 0.1, 3e7, 0.2, 1, -2e7, 1e-9, 2e-9, 1}},    // Rounding is coarse.
      {{11, 0.01, 0, 0.001, 0.1, 3, 1e-6, 1e-6, 1}}};  // Patches are wide and flat.
  int round = 0;
  for (const Matrix3& inverse : inverses) {
    for (const SampleType type : kAllSampleTypes) {
      for (const int channels : {1, 3}) {
        const WarpKernel kernel{.interpolation = Interpolation(round % 4 == 3 ? 1 << round % 3 : 2),
                                .border = kBordersInTurn[round % 5],
                                .fill = {1, 0, 1}};
        const Image image = noiseImage({171, 140, channels, type}, ++round);
        EXPECT_TRUE(matchesGeneralPath(stream(), image, {150, 129 + round % 3}, inverse, kernel)) << round;
      }
    }
  }
}

TEST_P(WarpPaths, MeansKeepEveryBitAtAnyScale) {
  // Upright steps give positions and means that are ties, or miss them only by rounding.
  const std::pair<double, double> steps[] = {{2, 0},  {6, 0},   {10.0 / 3, 90}, {1.1, 17},
                                             {8, 17}, {21, 40}, {70, 3},        {100, 17}};
  int round = 0;
  for (const auto& [step, degrees] : steps) {
    for (const SampleType type : {SampleType::U8, SampleType::U8, SampleType::U16, SampleType::F32}) {
      ++round;
      const Image noise = noiseImage({301, 203, 1 + (round + round / 4) % 4, type}, round);
      const Image image = makeImage(noise.shape(), [&](int x, int y, int c) {
        return c == noise.shape().colourChannels() && x < 100 ? 0 : sampleAt(noise, x, y, c);
      });
      const Size canvas = {int(minOf(380 / step, 101.0)), int(minOf(280 / step, 71.0))};
      const Matrix3 inverse =
          aboutCentres(Matrix3::rotation(degrees) * Matrix3::scale(step, step), canvas, {301, 203});
      const WarpKernel kernel{.interpolation = round % 3 == 0 ? Interpolation::Cubic : Interpolation::Linear,
                              .border = kBordersInTurn[round % 5],
                              .maxSamplesPerAxis = 128,
                              .fill = {1, 0, 1, float(round % 2)}};
      EXPECT_TRUE(matchesGeneralPath(stream(), image, canvas, inverse, kernel)) << round;
    }
  }
}

TEST_P(WarpPaths, MeansJustBelowAHalfRoundAsDoublesDo) {
  // Neighbouring levels in equal shares, and a slant that moves their means by a few bits.
  const Image stripes = makeImage({400, 120, 3}, [](int x, int, int c) { return 100 * c + x % 2; });
  for (const double step : {2, 4, 12}) {
    const Matrix3 inverse = {{step + 1e-5, 1e-6, 0.3, 0, step, 0.4, 0, 0, 1}};
    const Size canvas = {int(400 / step), int(120 / step)};
    EXPECT_TRUE(matchesGeneralPath(stream(), stripes, canvas, inverse, {.maxSamplesPerAxis = int(step)}));
  }
}

}  // namespace
}  // namespace warpix::test
