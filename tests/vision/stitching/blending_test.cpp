#include "vision/stitching/blending.hpp"

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

using stitching::Blend;

/// Images with their places, and what a Blender makes of them.
struct MosaicCase {
  std::vector<stitching::View> views;
  stitching::Poses poses;
  stitching::Exposure exposure;

  void add(Image image, const Matrix3& pose, float gain = 1) {
    exposure.gains.emplace_back(image.shape().colourChannels(), gain);
    views.push_back({std::move(image)});
    poses.emplace_back(pose);
  }

  Image blended(Stream& stream, Blend blend, const ImageShape& shape, const PixelValues& fill = {}) const {
    std::vector<const stitching::View*> all;
    all.reserve(views.size());
    for (const stitching::View& view : views) all.push_back(&view);
    const stitching::Blender blender(all, poses, exposure, blend, shape, fill);
    Image mosaic(shape);
    for (const stitching::Box& piece : blender.pieces())
      stitching::copyRows(stream.toHost(blender.make(stream, piece)).view(), partOf(mosaic, piece));
    return mosaic;
  }
};

constexpr Blend kAllBlends[] = {Blend::Multiband, Blend::Feather, Blend::None};

WARPIX_DEVICE_SUITE(Mosaic);

TEST_P(Mosaic, PartsOfOnePictureGiveItBack) {
  for (const SampleType type : kAllSampleTypes) {
    const Image scene = noiseImage({90, 60, 3, type}, 1);
    MosaicCase mosaic;
    for (const int left : {0, 35}) {
      const auto part = [&](int x, int y, int c) { return sampleAt(scene, x + left, y + left / 7, c); };
      mosaic.add(makeImage({55, 55, 3, type}, part), Matrix3::shift(left, left / 7.0));
    }
    const auto expected = [&](int x, int y, int c) {
      const bool covered = (x < 55 && y < 55) || (x >= 35 && y >= 5);
      return !covered ? 0 : c == 3 ? whiteOf(type) : sampleAt(scene, x, y, c);
    };
    for (const Blend blend : kAllBlends)
      EXPECT_TRUE(closeTo(mosaic.blended(stream(), blend, {90, 60, 4, type}), expected, 0));
  }
}

TEST_P(Mosaic, AStepInBrightnessIsSpreadOutAlsoAcrossPieces) {
  // The images meet in the middle, and so do the two pieces.
  MosaicCase mosaic;
  for (const int left : {0, 900}) {
    const auto level = [&](int, int, int) { return left == 0 ? 1000 : 2000; };
    mosaic.add(makeImage({1140, 120, 1, SampleType::U16}, level), Matrix3::shift(left, 0));
  }
  for (const auto& [blend, steepest] :
       {std::pair(Blend::Multiband, 70), {Blend::Feather, 5}, {Blend::None, 1000}}) {
    const Image result = mosaic.blended(stream(), blend, {2040, 120, 1, SampleType::U16});
    EXPECT_EQ(sampleAt(result, 890, 60), 1000);
    EXPECT_EQ(sampleAt(result, 1150, 60), 2000);
    for (int x = 890; x < 1150; ++x)
      ASSERT_LE(std::abs(sampleAt(result, x + 1, 60) - sampleAt(result, x, 60)), steepest) << x;
    for (int x = 0; x < 100; ++x)
      ASSERT_NEAR(sampleAt(result, 1019 - x, 60) + sampleAt(result, 1020 + x, 60), 3000, 25) << x;
  }
}

TEST_P(Mosaic, AStripOfOnePixelIsNotLost) {
  MosaicCase mosaic;
  for (const Point place : {Point{0, 0}, {500, 1}})
    mosaic.add(makeImage({900, 20}, [](int, int, int) { return 9; }), Matrix3::shift(place.x, place.y));
  const auto expected = [](int x, int y, int) { return (x < 900 && y < 20) || (x >= 500 && y >= 1) ? 9 : 0; };
  for (const Blend blend : kAllBlends)
    EXPECT_TRUE(closeTo(mosaic.blended(stream(), blend, {1400, 21}), expected, 0));
}

TEST_P(Mosaic, GainsAndVignettingFollowTheirFormulas) {
  for (const float shoulder : {0.0F, 1.0F}) {
    MosaicCase mosaic{.exposure = {.vignetting = {{0.3F, 0.1F, -0.05F}}, .shoulder = shoulder}};
    mosaic.add(makeImage({40, 30, 1, SampleType::F32}, [](int, int, int) { return 0.25; }), {}, 1.5F);
    const auto expected = [&](int x, int y, int) {
      const double r = std::hypot(x - 19.5, y - 14.5) / 25;
      const double gain = 1.5 * (1 + 0.3 * std::pow(r, 2) + 0.1 * std::pow(r, 4) - 0.05 * std::pow(r, 6));
      return shoulder == 0 ? gain / 4 : gain / (gain + 3);
    };
    EXPECT_TRUE(closeTo(mosaic.blended(stream(), Blend::None, {40, 30, 1, SampleType::F32}), expected, 1e-6));
  }
}

TEST_P(Mosaic, AnotherImageShowsThroughGaps) {
  ImageShape withNoData{40, 30, 1};
  withNoData.setNoData(0);
  for (const ImageShape& shape : {withNoData, ImageShape{40, 30, 2}}) {
    const auto level = [&](int c) { return c == 0 ? 100 : 255; };
    MosaicCase mosaic;
    mosaic.add(makeImage(shape, [&](int x, int, int c) { return x < 20 ? 0 : level(c); }), {});
    mosaic.add(makeImage(shape, [&](int, int y, int c) { return y < 10 ? 0 : level(c); }), {});
    const auto expected = [&](int x, int y, int c) { return x < 20 && y < 10 ? 7 : level(c); };
    for (const Blend blend : kAllBlends)
      EXPECT_TRUE(closeTo(mosaic.blended(stream(), blend, shape, {7, 7}), expected, 0));
  }
}

TEST_P(Mosaic, GivesTheSameBytesEverywhere) {
  for (const SampleType type : kAllSampleTypes) {
    for (const int channels : {1, 4}) {
      MosaicCase mosaic{
          .exposure = {.vignetting = {{0.2F}}, .shoulder = type == SampleType::U8 ? 1.0F : 0.0F}};
      mosaic.add(noiseImage({70, 60, channels, type}, 1), {}, 0.9F);
      mosaic.add(noiseImage({70, 60, channels, type}, 2), {{1, 0.1, 30.3, -0.05, 1.1, 9.6, 0.001, 0, 1}},
                 1.2F);
      mosaic.add(noiseImage({120, 120, channels, type}, 3), {{0.5, 0, 10.2, 0, 0.5, 30, 0, 0, 1}});
      for (const Blend blend : kAllBlends) {
        const auto make = [&](Stream& on) { return mosaic.blended(on, blend, {101, 90, channels, type}); };
        EXPECT_TRUE(sameBytes(make(stream()), onBaseline(make)));
      }
    }
  }
}

}  // namespace
}  // namespace warpix::test
