#include "vision/estimation/pixel_refinement.hpp"

#include "kernels/ransac/patches.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/point_pairs.hpp"

namespace warpix::test {
namespace {

constexpr Size kSceneSize{181, 143};

/// Waves in many generators, from 0.1 to 0.9, known at every point without interpolation.
double waveScene(Point point) {
  return 0.5 + 0.1 * (std::sin(0.31 * point.x + 2 * std::sin(0.13 * point.y)) +
                      std::sin(0.37 * point.y + 0.11 * point.x) +
                      std::sin(0.23 * (point.x - point.y) + std::sin(0.09 * point.x)) +
                      std::sin(0.0011 * point.x * point.y));
}

Image sceneThrough(const Matrix3& toScene, const ImageShape& shape, double gamma = 1, double gain = 1) {
  return makeImage(shape, [&](int x, int y, int) {
    return whiteOf(shape.type) * gain * std::pow(waveScene(toScene.apply({double(x), double(y)})), gamma);
  });
}

/// Refines a start that is more than a pixel off, with exact pairs for the inputs' corners.
Fit refinedFromNearby(Stream& stream, const Image& input, const Image& reference, const Matrix3& truth,
                      MotionModel model = MotionModel::Homography, Point pairShift = {}) {
  std::vector<PointPair> pairs;
  for (const Point point : {Point{10, 10}, {80, 10}, {80, 60}, {10, 60}})
    pairs.push_back({point, Matrix3::shift(pairShift.x, pairShift.y).apply(truth.apply(point))});
  const Fit start = measureFit(pairs, Matrix3::shift(1, -0.8) * truth, 3);
  const Image from = stream.copyToDevice(input), to = stream.copyToDevice(reference);
  const FitOptions options{.model = model, .input = {.pixels = &from}, .reference = {.pixels = &to}};
  return refineOnPixels(stream, pairs, start, options).fit;
}

WARPIX_DEVICE_SUITE(PixelRefinement);

TEST_P(PixelRefinement, SmoothsWithBinomialWeights) {
  for (const Size size : {Size{1, 1}, {2, 7}, {65, 5}, {131, 9}}) {
    const Image image = noiseImage({size.width, size.height, 1, SampleType::F32}, 1);
    for (const int step : {1, 2}) {
      const auto smooth = [&](Stream& device) {
        const Image source = device.copyToDevice(image);
        Image target = device.image(
            {(size.width + step - 1) / step, (size.height + step - 1) / step, 1, SampleType::F32});
        device.run(BinomialKernel{source.view(), target.view(), step});
        return device.toHost(std::move(target));
      };
      const auto expected = [&](int x, int y, int) {
        constexpr double kWeights[] = {1, 4, 6, 4, 1};
        double sum = 0;
        for (int tap = 0; tap < 25; ++tap) {
          sum += kWeights[tap % 5] * kWeights[tap / 5] *
                 sampleAt(image, std::clamp(x * step + tap % 5 - 2, 0, size.width - 1),
                          std::clamp(y * step + tap / 5 - 2, 0, size.height - 1));
        }
        return sum / 256;
      };
      EXPECT_TRUE(closeTo(smooth(stream()), expected, 1e-6));
      EXPECT_TRUE(sameBytes(smooth(stream()), onBaseline(smooth)));
    }
  }
}

TEST_P(PixelRefinement, RecoversAKnownMapAcrossExposureAndZoom) {
  const Image reference = sceneThrough({}, {kSceneSize.width, kSceneSize.height});
  const std::tuple<MotionModel, Matrix3, ImageShape> cases[] = {
      {MotionModel::Homography,
       {{0.95, 0.1, -4, -0.08, 1.02, 9, 2e-4, -1e-4, 1}},
       {170, 140, 3, SampleType::U8}},
      {MotionModel::Similarity, {{0.4, -0.1, 40, 0.1, 0.4, 5, 0, 0, 1}}, {260, 240, 1, SampleType::U16}},
      {MotionModel::Shift, Matrix3::shift(-7.3, 4.6), {120, 100, 1, SampleType::F32}},
  };
  for (const auto& [model, truth, shape] : cases) {
    const Image input = sceneThrough(truth, shape, 1.6, 0.6);
    const auto refine = [&, model = model, truth = truth](Stream& device) {
      return refinedFromNearby(device, input, reference, truth, model);
    };
    const Fit fit = refine(stream());
    EXPECT_LT(cornerError(fit.matrix.value(), truth, {shape.width, shape.height}), 0.05) << int(model);
    EXPECT_EQ(fit, onBaseline(refine));
  }
}

TEST_P(PixelRefinement, DoesNotTakeBlurForAShift) {
  const Matrix3 truth = Matrix3::shift(3.25, -2.4);
  const ImageShape shape{90, 70, 1, SampleType::F32};
  const Image blurred = makeImage(shape, [&](int x, int y, int) {
    double sum = 0;
    for (const Point offset : {Point{-2, 0}, {2, 0}, {0, -2}, {0, 2}})
      sum += waveScene(truth.apply({x + offset.x, y + offset.y}));
    return sum / 4;
  });
  const Fit fit = refinedFromNearby(stream(), blurred, sceneThrough({}, shape), truth);
  EXPECT_LT(cornerError(fit.matrix.value(), truth, {90, 70}), 0.03);
}

TEST_P(PixelRefinement, IgnoresWhatMovedAndWhatIsNotFinite) {
  const Matrix3 truth = Matrix3::shift(2.4, 1.7);
  const ImageShape shape{kSceneSize.width, kSceneSize.height, 1, SampleType::F32};
  Image input = makeImage(shape, [&](int x, int y, int) {
    const bool moved = x > 50 && x < 110 && y > 40 && y < 100;
    return waveScene(truth.apply({x + (moved ? 4.0 : 0), double(y)}));
  });
  input.row<float>(20)[30] = NAN;
  input.row<float>(120)[140] = INFINITY;
  const Fit fit = refinedFromNearby(stream(), input, sceneThrough({}, shape), truth);
  EXPECT_LT(cornerError(fit.matrix.value(), truth, kSceneSize), 0.1);
}

TEST_P(PixelRefinement, KeepsTheFitUnlessPixelsAndPairsAgreeOnABetterOne) {
  const Image scene = sceneThrough({}, {100, 80});
  const Matrix3 start = Matrix3::shift(1, -0.8);
  for (const Image& other :
       {noiseImage({100, 80}, 1), imageOf({1, 1}, {7}), sceneThrough({}, {100, 80}, 0)}) {
    EXPECT_EQ(refinedFromNearby(stream(), other, scene, {}).matrix, start);
    EXPECT_EQ(refinedFromNearby(stream(), scene, other, {}).matrix, start);
  }
  EXPECT_EQ(refinedFromNearby(stream(), scene, scene, {}, MotionModel::Shift, {3, -2}).matrix, start);
}

}  // namespace
}  // namespace warpix::test
