#include "vision/features/corners.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "kernels/common/matrix3.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix {

std::ostream& operator<<(std::ostream& out, const Corner& corner) {
  return out << '[' << corner.x << ", " << corner.y << ", " << corner.score << ']';
}

namespace test {
namespace {

WARPIX_DEVICE_SUITE(Corners);

using CornerList = std::vector<Corner>;
using Places = std::vector<std::pair<double, double>>;

constexpr CornerMethod kCornerMethods[] = {CornerMethod::Harris, CornerMethod::ShiTomasi, CornerMethod::Fast};

CornerList cornersOn(Stream& on, const Image& image, CornerOptions options, const Image* region = nullptr) {
  const Image deviceRegion = region == nullptr ? Image() : on.copyToDevice(*region);
  options.region = region == nullptr ? nullptr : &deviceRegion;
  return findCorners(on, on.copyToDevice(image), options);
}

/// Every positive score.
CornerOptions unfiltered(CornerMethod method) {
  return {.method = method, .maxCount = 0, .radius = 0, .quality = 0};
}

Places placesOf(const CornerList& corners) {
  Places places;
  for (const Corner& corner : corners) places.emplace_back(corner.x, corner.y);
  return places;
}

cv::Mat scoreMap(const CornerList& corners, const Image& image) {
  cv::Mat scores = cv::Mat::zeros(image.height(), image.width(), CV_32F);
  for (const Corner& corner : corners) scores.at<float>(int(corner.y), int(corner.x)) = corner.score;
  return scores;
}

cv::Mat openCvView(const Image& grey) {
  const int types[] = {CV_8U, CV_16U, CV_32F};
  return {grey.height(), grey.width(), types[int(grey.type())], grey.view().data, grey.view().stride};
}

/// Harris or Shi-Tomasi of the reflected image, with negative responses as 0.
cv::Mat openCvScores(const Image& grey, CornerMethod method) {
  cv::Mat padded;
  openCvView(grey).convertTo(padded, CV_32F, 1 / whiteOf(grey.type()));
  cv::copyMakeBorder(padded, padded, 2, 2, 2, 2, cv::BORDER_REFLECT_101);
  cv::Mat scores;
  if (method == CornerMethod::Harris) cv::cornerHarris(padded, scores, 3, 3, 0.04);
  if (method == CornerMethod::ShiTomasi) cv::cornerMinEigenVal(padded, scores, 3, 3);
  return cv::max(scores(cv::Rect(2, 2, grey.width(), grey.height())), 0);
}

double plainFastScore(const Image& image, int x, int y, double threshold) {
  constexpr int kAcross[] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  double best = 0;
  bool isCorner = false;
  for (const int sign : {-1, 1}) {
    double sum = 0;
    for (int i = 0, run = 0; i < 32; ++i) {
      const double onCircle = sampleAt(image, x + kAcross[i % 16], y + kAcross[(i + 12) % 16]);
      const double excess = sign * (onCircle - sampleAt(image, x, y)) - threshold;
      run = excess > 0 ? run + 1 : 0;
      isCorner |= run >= 9;
      if (excess > 0 && i < 16) sum += excess;
    }
    best = std::max(best, sum);
  }
  return isCorner ? best : 0;
}

/// The documented rules, applied to every positive score in its order.
CornerList plainSelection(const CornerList& all, const Image& region, const CornerOptions& options) {
  cv::Mat1b stronger = cv::Mat1b::zeros(region.height(), region.width());
  CornerList kept;
  float strongest = 0;
  for (const Corner& corner : all) {
    const int x = int(corner.x);
    const int y = int(corner.y);
    const int side = 2 * options.radius + 1;
    const cv::Rect window =
        cv::Rect(x - options.radius, y - options.radius, side, side) & cv::Rect({}, stronger.size());
    if (sampleAt(region, x, y) != 0) {
      strongest = std::max(strongest, corner.score);
      if (corner.score >= float(options.quality) * strongest && cv::countNonZero(stronger(window)) == 0) {
        kept.push_back(corner);
      }
    }
    stronger(y, x) = 1;
  }
  if (options.maxCount != 0) kept.resize(std::min(kept.size(), options.maxCount));
  return kept;
}

TEST_P(Corners, HarrisAndShiTomasiScoresEqualOpenCv) {
  for (const auto& [width, height] :
       {std::pair(1, 1), {1, 9}, {2, 2}, {3, 70}, {126, 30}, {253, 61}, {1025, 3}}) {
    for (const SampleType type : kAllSampleTypes) {
      const Image image = noiseImage({width, height, 1, type}, width);
      for (const CornerMethod method : {CornerMethod::Harris, CornerMethod::ShiTomasi}) {
        const auto find = [&](Stream& on) { return cornersOn(on, image, unfiltered(method)); };
        const CornerList corners = find(stream());
        EXPECT_LT(cv::norm(scoreMap(corners, image), openCvScores(image, method), cv::NORM_INF), 1e-7)
            << describe(image.shape());
        EXPECT_TRUE(corners == onBaseline(find)) << describe(image.shape());
      }
    }
  }
}

TEST_P(Corners, FastFindsOpenCvsPixelsAndSumsTheirDifferences) {
  for (const auto& [width, height] : {std::pair(6, 6), {7, 70}, {129, 34}, {1027, 8}, {1030, 7}}) {
    const Image image = noiseImage({width, height}, width);
    const CornerList corners = cornersOn(stream(), image, unfiltered(CornerMethod::Fast));
    std::vector<cv::KeyPoint> expected;
    cv::FAST(openCvView(image), expected, 20, false);
    EXPECT_EQ(corners.size(), expected.size());
    const cv::Mat1f scores = scoreMap(corners, image);
    for (const cv::KeyPoint& point : expected) {
      ASSERT_EQ(scores(point.pt), plainFastScore(image, int(point.pt.x), int(point.pt.y), 20)) << point.pt;
    }
  }
}

TEST_P(Corners, SuppressionQualityRegionAndLimitFollowTheirRules) {
  // Two grey levels make many equal scores.
  const Image noise = noiseImage({131, 67}, 3);
  const Image image =
      makeImage(noise.shape(), [&](int x, int y, int) { return sampleAt(noise, x, y) > 200 ? 255 : 0; });
  const Image everywhere = makeImage(noise.shape(), [](int, int, int) { return 1; });
  const Image stripes =
      makeImage({131, 67, 1, SampleType::U16}, [](int x, int y, int) { return (x + y) / 9 % 2; });
  for (const CornerMethod method : kCornerMethods) {
    const CornerList all = cornersOn(stream(), image, unfiltered(method));
    EXPECT_TRUE(
        std::ranges::is_sorted(all, {}, [](const Corner& c) { return std::tuple(-c.score, c.y, c.x); }));
    for (const CornerOptions options : {CornerOptions{method, 0, 1, 0},
                                        {method, 17, 1, 0.01},
                                        {method, 100, 0, 0.3},
                                        {method, 0, 2, 0.2},
                                        {method, 1, 1, 1},
                                        {method, 9, 7, 0},
                                        {method, 0, 21, 0}}) {
      EXPECT_EQ(cornersOn(stream(), image, options), plainSelection(all, everywhere, options));
      EXPECT_EQ(cornersOn(stream(), image, options, &stripes), plainSelection(all, stripes, options));
    }
    EXPECT_EQ(cornersOn(stream(), image, {.method = method, .radius = INT32_MAX}), CornerList{all[0]});
  }
}

TEST_P(Corners, BytesAreSuppressedAlikeAtEverySize) {
  for (const auto& [width, height] :
       {std::pair(1, 1), {2, 99}, {119, 23}, {120, 112}, {121, 113}, {3, 2}, {122, 29}, {397, 301}}) {
    const Image image = noiseImage({width, height}, width);
    const Image everywhere = makeImage(image.shape(), [](int, int, int) { return 1; });
    for (const CornerMethod method : {CornerMethod::Harris, CornerMethod::ShiTomasi}) {
      const CornerList all = cornersOn(stream(), image, unfiltered(method));
      for (const CornerOptions options : {CornerOptions{method, 0, 1, 0}, {method, 0, 1, 0.3}})
        EXPECT_EQ(cornersOn(stream(), image, options), plainSelection(all, everywhere, options)) << width;
    }
  }
}

TEST_P(Corners, ASquareHasFourAtEveryDepthThoughScoresTie) {
  for (const CornerMethod method : kCornerMethods) {
    float eightBitScore = 0;
    for (const SampleType type : kAllSampleTypes) {
      const Image square = makeImage({32, 32, 3, type}, [&](int x, int y, int) {
        return x >= 8 && x < 24 && y >= 8 && y < 24 ? whiteOf(type) : 0;
      });
      const CornerList corners = cornersOn(stream(), square, {method});
      ASSERT_EQ(placesOf(corners), (Places{{8, 8}, {23, 8}, {8, 23}, {23, 23}}));
      if (type == SampleType::U8) eightBitScore = corners[0].score;
      EXPECT_NEAR(corners[3].score / eightBitScore, 1, 1e-5);
    }
  }
}

TEST_P(Corners, AStripOfSquaresAndItsTranspose) {
  const auto squares = [](int along, int across) {
    return along % 64 / 16 == 1 && across / 16 == 1 ? 255 : 0;
  };
  const Image wide = makeImage({512, 64}, [&](int x, int y, int) { return squares(x, y); });
  const Image tall = makeImage({64, 512}, [&](int x, int y, int) { return squares(y, x); });
  for (const CornerMethod method : kCornerMethods) {
    EXPECT_EQ(cornersOn(stream(), wide, {method}).size(), 32U);
    EXPECT_EQ(cornersOn(stream(), tall, {method}).size(), 32U);
  }
}

TEST_P(Corners, TheLimitKeepsTheStrongestNotTheFirst) {
  const Image dots = makeImage({496, 400}, [](int x, int y, int) {
    if (x % 8 != 4 || y % 8 != 4) return 0;
    return y < 392 ? 60 : x < 80 ? 255 : 0;
  });
  Places bright;
  for (int x = 4; x < 80; x += 8) bright.emplace_back(x, 396);
  for (const CornerMethod method : kCornerMethods) {
    EXPECT_EQ(placesOf(cornersOn(stream(), dots, {.method = method, .maxCount = 10, .quality = 0})), bright);
    EXPECT_EQ(cornersOn(stream(), dots, {.method = method, .maxCount = 0, .quality = 0}).size(), 3048U);
  }
}

TEST_P(Corners, QualityIsMeasuredInsideTheRegion) {
  const Image image = makeImage({64, 32}, [](int x, int y, int) {
    return (x + 8) / 16 % 2 == 1 && y >= 8 && y < 24 ? (x < 32 ? 255 : 22) : 0;
  });
  const Image right = makeImage({64, 32}, [](int x, int, int) { return x >= 32 ? 255 : 0; });
  for (const CornerMethod method : kCornerMethods) {
    EXPECT_EQ(placesOf(cornersOn(stream(), image, {method})), (Places{{8, 8}, {23, 8}, {8, 23}, {23, 23}}));
    EXPECT_EQ(placesOf(cornersOn(stream(), image, {method}, &right)),
              (Places{{40, 8}, {55, 8}, {40, 23}, {55, 23}}));
  }
  const Image small = noiseImage({32, 32}, 1);
  EXPECT_THAT([&] { cornersOn(stream(), image, {}, &small); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("it is 64x32 and the region is 32x32")));
}

TEST_P(Corners, AnEarlierImageLeavesNoTrace) {
  const Image small = noiseImage({21, 13}, 4);
  const Image large = noiseImage({600, 400}, 5);
  for (const CornerMethod method : kCornerMethods) {
    const auto find = [&](const Image& image) {
      return
          [&](Stream& on) { return cornersOn(on, image, {.method = method, .radius = 2, .subpixel = true}); };
    };
    const CornerList alone = find(small)(stream());
    EXPECT_EQ(find(large)(stream()), onBaseline(find(large)));
    EXPECT_EQ(find(small)(stream()), alone);
  }
}

TEST_P(Corners, FlatAreasEdgesAndNonFiniteValuesHaveNone) {
  const Image flat = makeImage({40, 40}, [](int, int, int) { return 77; });
  const Image edge = makeImage({40, 40}, [](int x, int, int) { return x < 20 ? 3 : 200; });
  const Image holes = makeImage({40, 40, 1, SampleType::F32}, [](int x, int y, int) {
    return y != 20 ? 0.5 : x == 10 ? NAN : x == 30 ? INFINITY : 0.5;
  });
  for (const CornerMethod method : kCornerMethods) {
    for (const Image* image : {&flat, &edge, &holes}) {
      EXPECT_EQ(cornersOn(stream(), *image, {.method = method, .quality = 0, .subpixel = true}),
                CornerList{});
    }
  }
}

TEST_P(Corners, SubpixelFindsWhereBlurredEdgesCross) {
  for (int trial = 0; trial < 12; ++trial) {
    const Point truth = {15 + trial * 0.083, 16 - trial * 0.071};
    const double turn = trial * 0.13;
    const SampleType type = kAllSampleTypes[trial % 3];
    const Image saddle = makeImage({32, 32, 1, type}, [&](int x, int y, int) {
      const double along = (x - truth.x) * std::cos(turn) + (y - truth.y) * std::sin(turn);
      const double across = (y - truth.y) * std::cos(turn) - (x - truth.x) * std::sin(turn);
      return (0.5 + 0.4 * std::erf(along / 1.2) * std::erf(across / 1.2)) * whiteOf(type);
    });
    const Image middle =
        makeImage({32, 32}, [](int x, int y, int) { return std::abs(x - 16) + std::abs(y - 16) < 9; });
    const auto find = [&](Stream& on) {
      return cornersOn(on, saddle, {.maxCount = 1, .subpixel = true}, &middle);
    };
    const CornerList corners = find(stream());
    ASSERT_EQ(corners.size(), 1U);
    EXPECT_LT(std::hypot(corners[0].x - truth.x, corners[0].y - truth.y), 0.05) << trial;
    EXPECT_EQ(corners, onBaseline(find));
  }
}

}  // namespace
}  // namespace test
}  // namespace warpix
