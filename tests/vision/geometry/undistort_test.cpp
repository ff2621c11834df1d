#include "vision/geometry/undistort.hpp"

#include "tests/support/borders.hpp"
#include "tests/vision/pixels/pixel_suite.hpp"

namespace warpix::test {
namespace {

WARPIX_PIXEL_SUITE(Undistorting);

Camera cameraFor(const Image& image) {
  const double focal = std::max(image.width(), image.height());
  return {{{focal, 0, image.width() * 0.47, 0, focal, image.height() * 0.52, 0, 0, 1}},
          {0.4, 0, 0.01},
          Size{image.width(), image.height()}};
}

/// Where cameraFor() sees a pixel of the result.
Point seenAt(const Camera& camera, int column, int row) {
  const double focal = camera.matrix[0];
  const double x = (column - camera.matrix[2]) / focal, y = (row - camera.matrix[5]) / focal;
  const double r2 = x * x + y * y;
  return {column + focal * (0.4 * r2 * x + 0.02 * x * y),
          row + focal * (0.4 * r2 * y + 0.01 * (r2 + 2 * y * y))};
}

TEST_P(Undistorting, EveryKindOfImageIsSampledWhereTheLensSeesIt) {
  for (Image& image : assortedImages(false)) {
    const Camera camera = cameraFor(image);
    std::vector<Image> one;
    one.push_back(std::move(image));
    const Image& source = one[0];
    const auto tap = [&](double x, double y, int c) {
      return paddedSampleAt(source, int(std::floor(x)), int(std::floor(y)), c, Border::Reflect);
    };
    const auto nearest = [&](int column, int row, int c) {
      const auto [x, y] = seenAt(camera, column, row);
      return tap(x + 0.5, y + 0.5, c);
    };
    const auto linear = [&](int column, int row, int c) {
      const auto [x, y] = seenAt(camera, column, row);
      const auto along = [&, at = x](double line) {
        return std::lerp(tap(at, line, c), tap(at + 1, line, c), at - std::floor(at));
      };
      return std::lerp(along(y), along(y + 1), y - std::floor(y));
    };
    const auto resultBy = [&](Interpolation interpolation) {
      return std::move(resultsOf(Undistort({{interpolation, Border::Reflect}}, camera), one)[0]);
    };
    EXPECT_TRUE(closeTo(resultBy(Interpolation::Nearest), nearest, 0)) << describe(source.shape());
    const Image blended = resultBy(Interpolation::Linear);
    if (!source.shape().hasAlpha()) {
      EXPECT_TRUE(closeTo(blended, linear, source.type() == SampleType::F32 ? 1e-5 : 0.7))
          << describe(source.shape());
    }
  }
}

TEST_P(Undistorting, AStraightLensCopiesAndCubicHasOneResult) {
  for (const Image& image : assortedImages(true)) {
    Camera camera = cameraFor(image);
    std::vector<Image> pair(2);
    for (Image& copy : pair)
      copy = makeImage(image.shape(), [&](int x, int y, int c) { return sampleAt(image, x, y, c); });
    resultsOf(Undistort({.sampling = {Interpolation::Cubic}, .canvas = CanvasRule::Fit}, camera), pair);
    camera.distortion = {};
    const Undistort straight({.sampling = {Interpolation::Nearest}, .canvas = CanvasRule::Inner}, camera);
    EXPECT_TRUE(sameBytes(resultsOf(straight, pair)[1], pair[1])) << describe(image.shape());
  }
}

}  // namespace
}  // namespace warpix::test
