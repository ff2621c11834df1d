#include "vision/pixels/adjust.hpp"

#include <algorithm>

#include "tests/vision/pixels/pixel_suite.hpp"

namespace warpix::test {
namespace {

WARPIX_PIXEL_SUITE(PixelAdjust);

/// Of one channel, or with -1 of all colours, from 0 to 1 and sorted.
std::vector<double> sharesThatCount(const Image& image, int channel) {
  const int colours = image.shape().colourChannels();
  std::vector<double> shares;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      for (int c = 0; c < colours && (colours == image.channels() || sampleAt(image, x, y, colours) > 0);
           ++c) {
        const double value = valueAt(image, x, y, c);
        if (!std::isnan(value) && (channel < 0 || c == channel))
          shares.push_back(value / whiteOf(image.type()));
      }
    }
  }
  std::ranges::sort(shares);
  return shares;
}

TEST_P(PixelAdjust, FactorsAndGammaFollowTheirFormulas) {
  std::vector<Image> images = assortedImages(false);
  std::erase_if(images, [](const Image& image) { return image.channels() == 5; });
  for (const double saturation : {1.0, 1.6}) {
    const std::vector<Image> results = resultsOf(Adjust({.brightness = {1.2, 1.2},
                                                         .contrast = {0.7, 0.7},
                                                         .saturation = {saturation, saturation},
                                                         .gamma = {0.8, 0.8},
                                                         .inverts = true}),
                                                 images);
    for (size_t i = 0; i < images.size(); ++i) {
      const Image& image = images[i];
      const double white = whiteOf(image.type());
      const int colours = image.shape().colourChannels();
      const std::vector<double> weights = colours == 3 ? std::vector{0.2989, 0.587, 0.114} : std::vector{1.0};
      double mean = 0;
      for (int c = 0; c < colours; ++c) {
        const std::vector<double> shares = sharesThatCount(image, c);
        for (const double share : shares)
          mean += weights[c] * std::min(1.0, 1.2 * share) / double(shares.size());
      }
      const auto expected = [&](int x, int y, int c) {
        if (c == colours) return sampleAt(image, x, y, c);
        const auto toned = [&](int own) {
          return 0.7 * std::min(1.0, 1.2 * sampleAt(image, x, y, own) / white) + 0.3 * mean;
        };
        double grey = 0;
        for (int own = 0; own < colours; ++own) grey += weights[own] * toned(own);
        return white *
               (1 - std::pow(std::clamp(saturation * toned(c) + (1 - saturation) * grey, 0.0, 1.0), 1.25));
      };
      EXPECT_TRUE(closeTo(results[i], expected, white == 1 ? 5e-6 : 0.5 + 1e-6 * white))
          << describe(image.shape());
    }
  }
}

TEST_P(PixelAdjust, PercentilesAreExactAndGapsStay) {
  const std::vector<Image> images = assortedImages(true);
  const std::vector<Image> results =
      resultsOf(Adjust({.range = {{{2.5, 90}, true}}, .depth = SampleType::F32}), images);
  for (size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    const double white = whiteOf(image.type());
    const std::vector<double> shares = sharesThatCount(image, -1);
    const auto percentile = [&](double percent) {
      const double place = percent / 100 * double(shares.size() - 1);
      return white *
             std::lerp(shares[size_t(place)], shares[size_t(std::ceil(place))], place - std::floor(place));
    };
    const double low = percentile(2.5), high = percentile(90);
    EXPECT_NEAR(figure(i, "range").at(0), low, 1e-9);
    EXPECT_NEAR(figure(i, "range").at(1), high, 1e-9);
    for (int x = 0; x < image.width() && high > low; ++x) {
      const double value = valueAt(image, x, 0, 0), result = valueAt(results[i], x, 0, 0);
      ASSERT_EQ(std::isnan(result), std::isnan(value));
      if (std::isnan(value)) continue;
      ASSERT_NEAR(result, std::clamp((value - low) / (high - low), 0.0, 1.0), 1e-6);
    }
  }
}

TEST_P(PixelAdjust, ATableGivesEachLevelItsRow) {
  for (const size_t columns : {1, 3}) {
    std::vector<double> entries(256 * columns);
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = double(i * 97 % 251);
    std::vector<Image> images;
    for (int channels = 1; channels <= 4; ++channels)
      images.push_back(noiseImage({601, 35, channels}, channels));
    const std::vector<Image> results =
        resultsOf(Adjust({.table = LookUpTable::of(entries, columns)}), images);
    for (size_t i = 0; i < images.size(); ++i) {
      const Image& image = images[i];
      const auto expected = [&](int x, int y, int c) {
        if (c == results[i].shape().colourChannels()) return sampleAt(image, x, y, image.channels() - 1);
        return entries[size_t(sampleAt(image, x, y, image.channels() < 3 ? 0 : c)) * columns + c % columns];
      };
      EXPECT_EQ(results[i].shape().colourChannels(), std::max(int(columns), image.shape().colourChannels()));
      EXPECT_TRUE(closeTo(results[i], expected, 0));
    }
  }
}

TEST_P(PixelAdjust, AColourMapTakesLumaAndShowsGapsAsBlack) {
  LookUpTable map{std::vector<float>(768, 200), 3, 255, true};
  for (size_t level = 0; level < 256; ++level) map.values[3 * level] = float(level);
  std::vector<Image> images = assortedImages(true);
  std::erase_if(images, [](const Image& image) { return image.channels() == 5; });
  const std::vector<Image> results = resultsOf(Adjust({.table = map}), images);
  for (size_t i = 0; i < images.size(); ++i) {
    const auto expected = [&](int x, int y, int c) {
      const auto level = [&](int own) {
        return 255 * valueAt(images[i], x, y, own) / whiteOf(images[i].type());
      };
      if (c == 3) return level(images[i].channels() - 1);
      const double luma =
          images[i].channels() < 3 ? level(0) : 0.299 * level(0) + 0.587 * level(1) + 0.114 * level(2);
      return std::isnan(luma) ? 0 : c == 0 ? luma : 200;
    };
    EXPECT_TRUE(closeTo(results[i], expected, 0.501)) << describe(images[i].shape());
  }
}

}  // namespace
}  // namespace warpix::test
