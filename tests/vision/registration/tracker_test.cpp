#include "vision/registration/tracker.hpp"

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/texture.hpp"

namespace warpix::test {
namespace {

constexpr int kTrackedFrames = 7;

/// Of windows that move by (30, 4) a frame, with a run() after every `batch` of them.
std::vector<Matrix3> trackedMatrices(Stream& stream, int smoothing, size_t batch) {
  const Image scene = texturedImage(360, 150, 1);
  Tracker tracker({.smoothing = smoothing}, nullptr, stream.threads(), nullptr);
  std::vector<Matrix3> matrices;
  for (int time = 0; time < kTrackedFrames; ++time) {
    const Image window = makeImage(
        {160, 120}, [&](int x, int y, int) { return sampleAt(scene, x + 30 * time, y + 4 * time); });
    tracker.add(std::make_shared<SequenceFrame>(stream, stream.copyToDevice(window), SearchMethod::Auto),
                time);
    if (tracker.waiting() == batch) tracker.run();
    if (time + 1 == kTrackedFrames) tracker.finish();
    while (const std::optional<FrameFit> found = tracker.next())
      matrices.push_back(found->fit.matrix.value());
  }
  return matrices;
}

WARPIX_DEVICE_SUITE(Tracking);

TEST_P(Tracking, FollowsAPanOrKeepsItWhateverTheBatches) {
  for (const int smoothing : {0, 2}) {
    const std::vector<Matrix3> matrices = trackedMatrices(stream(), smoothing, 5);
    ASSERT_EQ(matrices.size(), kTrackedFrames);
    EXPECT_TRUE(matrices ==
                onBaseline([&](Stream& device) { return trackedMatrices(device, smoothing, 1); }));
    for (int time = 0; time < kTrackedFrames; ++time) {
      const Point corner = matrices[time].apply({0, 0});
      EXPECT_NEAR(corner.x, smoothing == 0 ? 30 * time : 0, 0.03);
      EXPECT_NEAR(corner.y, smoothing == 0 ? 4 * time : 0, 0.03);
    }
  }
}

TEST(CameraPath, LeavesASteadyTurnAndZoomAloneAndTakesOutAJolt) {
  const Matrix3 step = Matrix3::shift(5, 1) * Matrix3::rotation(10) * Matrix3::scale(1.01, 1.01);
  CameraPath steady(20), jolted(20);
  std::vector<PathPoint> turning(1), standing(1);
  for (int time = 1; time < 60; ++time) {
    turning.push_back(turning.back().then(time, step, {100, 100}).value());
    const double jolt = time == 30 ? 8 : time == 31 ? -8 : 0;
    standing.push_back(standing.back().then(time, Matrix3::shift(jolt, 0), {100, 100}).value());
  }
  for (const PathPoint& point : turning) steady.add(point);
  for (const PathPoint& point : standing) jolted.add(point);
  for (const PathPoint& point : turning) {
    const Point corner = steady.steadying(point).value().apply({99, 99});
    EXPECT_NEAR(corner.x, 99, 1e-9);
    EXPECT_NEAR(corner.y, 99, 1e-9);
  }
  for (const PathPoint& point : standing)
    EXPECT_NEAR(jolted.steadying(point).value()[2], point.time == 30 ? 8 : 0, 0.3);
}

}  // namespace
}  // namespace warpix::test
