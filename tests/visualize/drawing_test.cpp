#include "visualize/drawing.hpp"

#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

Image blackCanvas(int width, int height) {
  return makeImage({width, height}, [](int, int, int) { return 0; });
}

bool hasInk(const Image& picture, int x, int y, int channel = 1) {
  return sampleAt(picture, x, y, channel) > 128;
}

TEST(Drawing, ShowsAnyImageAs8BitRgb) {
  EXPECT_EQ(samplesOf(Drawing(imageOf({2, 1, 2, SampleType::U16}, {65535, 0, 257, 9})).finish()),
            (std::vector<double>{255, 255, 255, 1, 1, 1}));
  EXPECT_EQ(
      samplesOf(Drawing(imageOf({2, 1, 3, SampleType::F32}, {-100, 410, 0, NAN, INFINITY, 100})).finish()),
      (std::vector<double>{0, 255, 50, 0, 255, 100}));
}

TEST(Drawing, Shows12BitDataAtFullBrightness) {
  EXPECT_EQ(samplesOf(Drawing(imageOf({1, 1, 3, SampleType::U16}, {0, 819, 3276})).finish()),
            (std::vector<double>{0, 51, 204}));
}

TEST(Drawing, AKeypointShowsItsSizeAndACounterClockwiseAngle) {
  Drawing drawing(blackCanvas(41, 41));
  const Keypoint keypoint = {.x = 20, .y = 20, .size = 30, .angle = 90};
  drawing.markKeypoints({&keypoint, 1});
  const Image picture = std::move(drawing).finish();
  EXPECT_TRUE(hasInk(picture, 35, 20));
  EXPECT_TRUE(hasInk(picture, 20, 12));
  EXPECT_FALSE(hasInk(picture, 20, 28));
}

TEST(Drawing, PairsAndOutlinesReachTheReferenceOnTheRight) {
  Drawing drawing(blackCanvas(30, 20), blackCanvas(50, 40));
  const PointPair pair = {{5, 5}, {10, 5}};
  drawing.join({&pair, 1}, Ink::Red);
  drawing.outline({30, 20}, Matrix3::shift(-10, 15.5));
  const Image picture = std::move(drawing).finish();
  EXPECT_EQ(picture.shape(), (ImageShape{80, 40, 3}));
  EXPECT_TRUE(hasInk(picture, 35, 5, 0));
  EXPECT_FALSE(hasInk(picture, 35, 5, 1));
  EXPECT_FALSE(hasInk(picture, 48, 5, 0));
  EXPECT_TRUE(hasInk(picture, 35, 15));
  EXPECT_FALSE(hasInk(picture, 25, 15));
}

TEST(Drawing, AnOutlineStopsAtTheHorizon) {
  Drawing drawing(blackCanvas(100, 100));
  // The top edge lands on y = 20, and runs off to the right as x nears 15.
  drawing.outline({20, 20}, Matrix3::shift(40, 20) * Matrix3{{1, 0, 0, 0, 1, 0.5, -1.0 / 15, 0, 1}});
  const Image picture = std::move(drawing).finish();
  EXPECT_TRUE(hasInk(picture, 95, 20));
  EXPECT_FALSE(hasInk(picture, 20, 20));
}

TEST(Drawing, MarksFarOutsideLeaveNoTrace) {
  Drawing drawing(blackCanvas(9, 9));
  const std::vector<Point> points = {{NAN, 4},  {4, INFINITY}, {1e12, 4},
                                     {-5e7, 4}, {4096 + 4, 4}, {65536 + 4, 4}};
  drawing.markPoints(points);
  drawing.outline({9, 9}, Matrix3{{0, 0, 0, 0, 0, 0, 0, 0, 0}});
  EXPECT_EQ(samplesOf(std::move(drawing).finish()), std::vector<double>(9 * 9 * 3));
}

TEST(Drawing, MarksTheFarEndOfAWidePicture) {
  Drawing drawing(blackCanvas(70000, 9));
  const Point point = {69990, 4};
  drawing.markPoints({&point, 1});
  EXPECT_TRUE(hasInk(std::move(drawing).finish(), 69993, 4));
}

}  // namespace
}  // namespace warpix::test
