#include "vision/pixels/threshold.hpp"

#include <algorithm>

#include "tests/support/borders.hpp"
#include "tests/vision/pixels/pixel_suite.hpp"

namespace warpix::test {
namespace {

WARPIX_PIXEL_SUITE(PixelThreshold);

/// NaN where the pixel has none.
double knownLumaAt(const Image& image, int x, int y) {
  if (image.shape().hasAlpha() && sampleAt(image, x, y, image.channels() - 1) == 0) return NAN;
  if (image.channels() < 3) return valueAt(image, x, y, 0);
  const double luma =
      (299 * valueAt(image, x, y, 0) + 587 * valueAt(image, x, y, 1) + 114 * valueAt(image, x, y, 2)) / 1000;
  return image.type() == SampleType::F32 ? luma : std::floor(luma + 0.5);
}

TEST_P(PixelThreshold, WhiteIsAboveTheValueAndWhatHasNoLumaIsBlack) {
  for (const bool gaps : {false, true}) {
    const std::vector<Image> images = assortedImages(gaps);
    for (const double value : {0.4, 100.0, 30000.5}) {
      const std::vector<Image> results = resultsOf(Threshold(value, gaps), images);
      for (size_t i = 0; i < images.size(); ++i) {
        const auto expected = [&](int x, int y, int) {
          const double luma = knownLumaAt(images[i], x, y);
          return (gaps ? luma <= value : luma > value) ? 255 : 0;
        };
        EXPECT_TRUE(closeTo(results[i], expected, 0)) << describe(images[i].shape());
      }
    }
  }
}

TEST_P(PixelThreshold, ColoursBesideEachLevelFallOnTheirSides) {
  std::vector<Image> images;
  images.push_back(makeImage({256, 27, 3}, [](int x, int y, int c) {
    const int step = (c == 0 ? y : c == 1 ? y / 3 : y / 9) % 3 - 1;
    return std::clamp(x + step * (c == 2 ? 4 : 3 - 2 * c), 0, 255);
  }));
  for (int value = -1; value <= 255; ++value) {
    const auto expected = [&](int x, int y, int) { return knownLumaAt(images[0], x, y) > value ? 255 : 0; };
    ASSERT_TRUE(closeTo(resultsOf(Threshold(double(value)), images)[0], expected, 0)) << value;
  }
}

TEST_P(PixelThreshold, OtsuPartsTwoClasses) {
  std::vector<Image> images = assortedImages(true);
  for (Image& image : images) {
    const double white = whiteOf(image.type());
    image = makeImage(image.shape(), [&](int x, int y, int c) {
      const double sample = sampleAt(image, x, y, c);
      if (std::isnan(valueAt(image, x, y, c)) || c == image.shape().colourChannels()) return sample;
      return sample / 8 + white * (x % 2 == 0 ? 0.25 : 0.75);
    });
  }
  const std::vector<Image> results = resultsOf(Threshold(Threshold::Otsu()), images);
  for (size_t i = 0; i < images.size(); ++i) {
    if (images[i].width() == 1) continue;
    const double threshold = figure(i, "threshold").at(0);
    EXPECT_NEAR(threshold / whiteOf(images[i].type()), 0.365, 0.015);
    EXPECT_TRUE(closeTo(
        results[i], [&](int x, int y, int) { return knownLumaAt(images[i], x, y) > threshold ? 255 : 0; },
        0));
  }
}

TEST_P(PixelThreshold, SauvolaFollowsItsFormulaAcrossBlocks) {
  std::vector<Image> images = assortedImages(true);
  images.push_back(noiseImage({270, 140}, 1));
  const std::vector<Image> results = resultsOf(Threshold(Threshold::Sauvola{5, 0.3}), images);
  for (size_t i = 0; i < images.size(); ++i) {
    const Image luma = makeImage({images[i].width(), images[i].height(), 1, SampleType::F32},
                                 [&](int x, int y, int) { return knownLumaAt(images[i], x, y); });
    const auto expected = [&](int x, int y, int) {
      double count = 0, sum = 0, squares = 0;
      for (int at = 0; at < 25; ++at) {
        const double value = paddedSampleAt(luma, x + at % 5 - 2, y + at / 5 - 2, 0, Border::Reflect101);
        if (std::isnan(value)) continue;
        ++count;
        sum += value;
        squares += value * value;
      }
      const double deviation = std::sqrt(std::max(0.0, squares / count - sum * sum / count / count));
      return sampleAt(luma, x, y) > sum / count * (0.7 + 0.6 * deviation / whiteOf(images[i].type())) ? 255
                                                                                                      : 0;
    };
    EXPECT_TRUE(closeTo(results[i], expected, 0)) << describe(images[i].shape());
  }
  resultsOf(Threshold(Threshold::Sauvola{101, 0.2}, true), images);
}

}  // namespace
}  // namespace warpix::test
