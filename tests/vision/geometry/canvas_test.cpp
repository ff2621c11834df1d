#include "vision/geometry/canvas.hpp"

#include <gtest/gtest.h>

#include "core/error.hpp"

namespace warpix::test {
namespace {

bool showsNoBorder(const Matrix3& rotation, Size input, Size canvas, int margin) {
  const Matrix3 back = Matrix3::shift(input.centre().x, input.centre().y) * *rotation.inverse() *
                       Matrix3::shift(-canvas.centre().x, -canvas.centre().y);
  for (int corner = 0; corner < 4; ++corner) {
    const Point at = back.apply({(corner & 1) * (canvas.width - 1.0), (corner >> 1) * (canvas.height - 1.0)});
    if (std::min({at.x, at.y, input.width - 1 - at.x, input.height - 1 - at.y}) < margin - 1e-6) return false;
  }
  return true;
}

TEST(Canvases, FitIsTheSmallestThatLosesNothing) {
  // 600 cos 30 + 400 sin 30 = 719.6, and 600 sin 30 + 400 cos 30 = 646.4.
  const Canvas canvas = fittingCanvas(Matrix3::rotation(30), {600, 400}, 1 << 30);
  EXPECT_EQ(canvas.size, (Size{720, 647}));
  EXPECT_NEAR(canvas.matrix.apply({299.5, 199.5}).x, 359.5, 1e-9);
  EXPECT_NEAR(canvas.matrix.apply({299.5, 199.5}).y, 323, 1e-9);
  EXPECT_EQ(fittingCanvas(Matrix3::scale(0.1, 0.1), {30, 70}, 1 << 30).size, (Size{3, 7}));
  EXPECT_EQ(fittingCanvas(Matrix3::shift(1e18, 0.5), {30, 70}, 1 << 30).matrix, Matrix3());
}

TEST(Canvases, FitRefusesTheHorizonAndWhatIsTooLarge) {
  EXPECT_THROW(fittingCanvas({{1, 0, 0, 0, 1, 0, -0.1, 0, 1}}, {30, 30}, 1 << 30), Error);
  EXPECT_THROW(fittingCanvas(Matrix3::scale(1e12, 1e12), {30, 30}, 1 << 30), Error);
}

TEST(Canvases, InnerIsTheLargestThatShowsNoBorder) {
  const Size input{41, 23};
  for (const double degrees : {0.0, 1.0, 17.0, 45.0, 80.0, 90.0, 133.0, -60.0, 180.0}) {
    for (const int margin : {0, 1}) {
      const Matrix3 rotation = Matrix3::rotation(degrees);
      int largest = 0;
      for (int i = 0; i < 48 * 48; ++i) {
        const Size size{i % 48 + 1, i / 48 + 1};
        if (showsNoBorder(rotation, input, size, margin))
          largest = std::max(largest, size.width * size.height);
      }
      const Size chosen = innerCanvas(rotation, input, margin).size;
      EXPECT_TRUE(showsNoBorder(rotation, input, chosen, margin)) << degrees;
      EXPECT_EQ(chosen.width * chosen.height, largest) << degrees;
    }
  }
  EXPECT_EQ(innerCanvas(Matrix3::rotation(30), {1, 1}, 1).size, (Size{1, 1}));
}

}  // namespace
}  // namespace warpix::test
