#include "vision/geometry/common_area.hpp"

#include <gtest/gtest.h>

#include <random>

namespace warpix {
namespace {

TEST(CommonArea, WholePixelShiftsLoseNoRow) {
  CommonArea area({40, 30});
  area.intersect(Matrix3::shift(3 + 1e-9, -2), {40, 30});
  area.intersect(Matrix3::shift(-5, 0.5), {40, 30});
  const CommonArea::Box box = area.largestBox().value();
  EXPECT_EQ(box.left, 3);
  EXPECT_EQ(box.top, 1);
  EXPECT_EQ(box.size, (Size{32, 27}));
  area.intersect({}, {40, 30}, 2);
  EXPECT_EQ(area.largestBox().value().size, (Size{32, 26}));
  area.intersect(Matrix3::shift(36, 0), {40, 30});
  EXPECT_FALSE(area.largestBox());
}

TEST(CommonArea, FindsTheLargestCoveredRectangle) {
  constexpr int kSide = 14;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 30; ++trial) {
    const Matrix3 map = Matrix3::shift(7, 7) * Matrix3::rotation(180 * uniform(random)) *
                        Matrix3{{1, 0, -5, 0, 1, -5, 0.1 * uniform(random), 0.1 * uniform(random), 1}};
    const Matrix3 back = map.inverse().value();
    const auto covered = [&](int x, int y) {
      const Point source = back.apply({double(x), double(y)});
      return map.depthAt(source) * map.depthAt({5, 5}) > 0 &&
             std::max(std::abs(source.x - 5), std::abs(source.y - 5)) <= 5;
    };
    const auto holds = [&](int left, int top, int right, int bottom) {
      return covered(left, top) && covered(right, top) && covered(left, bottom) && covered(right, bottom);
    };
    int most = 0;
    for (int first = 0; first < kSide * kSide; ++first) {
      for (int last = first; last < kSide * kSide; ++last) {
        const int pixels = (last % kSide - first % kSide + 1) * (last / kSide - first / kSide + 1);
        if (pixels > most && holds(first % kSide, first / kSide, last % kSide, last / kSide)) most = pixels;
      }
    }
    CommonArea area({kSide, kSide});
    area.intersect(map.dividedBy(-2), {11, 11});
    const CommonArea::Box box = area.largestBox().value_or(CommonArea::Box{});
    EXPECT_EQ(box.size.width * box.size.height, most) << trial;
    EXPECT_TRUE(most == 0 ||
                holds(box.left, box.top, box.left + box.size.width - 1, box.top + box.size.height - 1));
  }
}

}  // namespace
}  // namespace warpix
