#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/stars/sky.hpp"
#include "vision/stars/star_matching.hpp"

namespace warpix::test {
namespace {

using testing::HasSubstr;

constexpr Size kSkySize = {200, 150};

double drawnUpTo(std::mt19937& random, double limit) { return limit * double(random()) / 0x1p32; }

/// Stars of sigma 1.4 on a sloping, noisy sky, each fainter than the one before.
Image nightImage(const std::vector<Point>& places, SampleType type, unsigned seed, int hotPixels) {
  std::vector<double> light(size_t(kSkySize.width) * kSkySize.height);
  std::mt19937 sensor(1), noise(seed);
  for (int i = 0; i < hotPixels; ++i) light[sensor() % light.size()] = 0.6;
  const double white = type == SampleType::U8 ? 255 : type == SampleType::U16 ? 65535 : 1;
  return makeImage({kSkySize.width, kSkySize.height, 1, type}, [&](int x, int y, int) {
    double value = light[y * kSkySize.width + x] + 0.05 + 0.001 * x + drawnUpTo(noise, 0.01);
    for (size_t i = 0; i < places.size(); ++i) {
      const double dx = x - places[i].x, dy = y - places[i].y;
      if (dx * dx + dy * dy < 64) value += 6.0 / double(10 + i) * std::exp(-(dx * dx + dy * dy) / 3.92);
    }
    return white * std::min(value, 1.0);
  });
}

/// One in each cell of a grid, so that none blend.
std::vector<Point> starPlaces(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Point> places(30);
  for (int i = 0; i < 30; ++i) {
    const int column = i * 7 % 6, row = i * 7 % 30 / 6;
    places[i] = {12 + 31 * column + drawnUpTo(random, 20), 10 + 28 * row + drawnUpTo(random, 17)};
  }
  return places;
}

StarField fieldOf(const std::vector<Point>& places) {
  StarField field{.size = kSkySize, .detectionLimit = 5};
  for (const Point place : places) field.stars.push_back({place, 0.001, 50, 1, 1.4});
  field.peaks = field.stars;
  return field;
}

std::vector<Point> placesUnder(const Matrix3& map, std::vector<Point> places) {
  for (Point& place : places) place = map.apply(place);
  return places;
}

Matrix3 turnOfSky(double degrees, double zoom) {
  return Matrix3::shift(103.3, 72.6) * Matrix3::rotation(degrees) * Matrix3::scale(zoom, zoom) *
         Matrix3::shift(-100, -75);
}

void expectSameMap(const Fit& fit, const Matrix3& expected, double tolerance) {
  ASSERT_TRUE(fit.matrix) << fit.problem;
  for (const Point corner : {Point{0, 0}, {199, 0}, {0, 149}, {199, 149}}) {
    const Point found = fit.matrix.value().apply(corner), right = expected.apply(corner);
    EXPECT_LT(std::hypot(found.x - right.x, found.y - right.y), tolerance);
  }
}

WARPIX_DEVICE_SUITE(Stars);

TEST_P(Stars, AreFoundAtEveryDepthAndHotPixelsAreNone) {
  const std::vector<Point> places = starPlaces(2);
  for (const SampleType type : kAllSampleTypes) {
    const StarField field = findStars(stream(), stream().copyToDevice(nightImage(places, type, 3, 20)));
    ASSERT_EQ(field.stars.size(), places.size());
    for (const Point place : places) {
      EXPECT_TRUE(std::ranges::any_of(field.stars,
                                      [&](const Star& star) {
                                        return std::hypot(star.position.x - place.x,
                                                          star.position.y - place.y) < 0.15;
                                      }))
          << place.x << ", " << place.y;
    }
    EXPECT_NEAR(field.stars[0].position.x, places[0].x, 0.05);
    EXPECT_NEAR(field.stars[0].width, 1.4, 0.1);
  }
}

TEST_P(Stars, AreFollowedBehindHotPixelsInTheBytesOfEveryDevice) {
  const Matrix3 map = turnOfSky(4, 1);
  const Image input = nightImage(starPlaces(4), SampleType::U16, 5, 200);
  const Image reference = nightImage(placesUnder(map, starPlaces(4)), SampleType::U16, 6, 200);
  const auto fitOn = [&](Stream& device) {
    return matchStars(findStars(device, device.copyToDevice(input)),
                      findStars(device, device.copyToDevice(reference)), {})
        .fit;
  };
  const Fit fit = fitOn(stream());
  expectSameMap(fit, map, 0.1);
  EXPECT_TRUE(fit == onBaseline(fitOn));
}

TEST_P(Stars, AreNoneInNoiseNorInATinyOrEmptyImage) {
  EXPECT_TRUE(
      findStars(stream(), stream().copyToDevice(nightImage({}, SampleType::U8, 7, 200))).stars.empty());
  for (const Size size : {Size{1, 1}, {3, 40}, {40, 3}, {33, 33}}) {
    for (const double value : {0.0, 0.5, double(NAN)}) {
      const Image flat =
          makeImage({size.width, size.height, 1, SampleType::F32}, [&](int, int, int) { return value; });
      EXPECT_TRUE(findStars(stream(), stream().copyToDevice(flat)).stars.empty());
    }
  }
}

TEST(Sky, AnEvenSlopeIsTakenOffUpToTheEdges) {
  ThreadPool threads(2);
  const Image glow = makeImage({200, 135, 1, SampleType::F32}, [](int x, int y, int) { return x + 2 * y; });
  EXPECT_TRUE(closeTo(
      Sky(threads, glow).subtractedFrom(threads, glow), [](int, int, int) { return 0; }, 3));
}

TEST(StarMatching, FindsAnyTurnAndAZoom) {
  for (const Matrix3& map : {turnOfSky(0, 1), turnOfSky(90, 1), turnOfSky(180, 0.6), turnOfSky(-33, 1.2)})
    expectSameMap(matchStars(fieldOf(starPlaces(8)), fieldOf(placesUnder(map, starPlaces(8))), {}).fit, map,
                  1e-6);
}

TEST(StarMatching, TakesPerspectiveOnlyWhereTheStarsShowIt) {
  const Matrix3 map = turnOfSky(10, 1) * Matrix3{{1, 0, 0, 0, 1, 0, 2e-4, -1e-4, 1}};
  const StarField input = fieldOf(starPlaces(9));
  expectSameMap(matchStars(input, fieldOf(placesUnder(map, starPlaces(9))), {}).fit, map, 1e-4);
  const Fit plain = matchStars(input, fieldOf(placesUnder(turnOfSky(10, 1), starPlaces(9))), {}).fit;
  EXPECT_EQ(plain.matrix.value()[6], 0);
}

TEST(StarMatching, WhatStandsStillIsTheAnswerOnlyIfNothingElseIsThere) {
  const std::vector<Point> spots = starPlaces(10), sky = starPlaces(11);
  const auto behindSpots = [&](std::vector<Point> places) {
    places.resize(15);
    places.insert(places.begin(), spots.begin(), spots.end());
    return fieldOf(places);
  };
  const Matrix3 map = turnOfSky(2, 1);
  expectSameMap(matchStars(behindSpots(sky), behindSpots(placesUnder(map, sky)), {}).fit, map, 1e-6);
  expectSameMap(matchStars(behindSpots(sky), behindSpots(sky), {}).fit, {}, 1e-6);
  EXPECT_THAT(matchStars(behindSpots(sky), behindSpots(starPlaces(12)), {}).fit.problem,
              HasSubstr("no pattern"));
}

TEST(StarMatching, SpotsOnThePixelsAloneAreNoSky) {
  StarField spots = fieldOf(starPlaces(15));
  for (Star& spot : spots.stars) spot.width = 0.7;
  expectSameMap(matchStars(spots, spots, {}).fit, {}, 1e-6);
  for (Star& spot : spots.stars) spot.position = {std::round(spot.position.x), std::round(spot.position.y)};
  EXPECT_FALSE(matchStars(spots, spots, {}).fit.matrix);
}

TEST(StarMatching, SaysWhyThereIsNoModel) {
  const StarField input = fieldOf(starPlaces(13)),
                  turned = fieldOf(placesUnder(turnOfSky(30, 1), starPlaces(13)));
  const auto problemOf = [&](const StarField& reference, const FitOptions& options) {
    const Fit fit = matchStars(input, reference, options).fit;
    return fit.matrix ? "" : fit.problem;
  };
  EXPECT_THAT(problemOf(fieldOf({{9, 9}}), {}), HasSubstr("the reference has 1 star,"));
  EXPECT_THAT(problemOf(fieldOf(starPlaces(14)), {}), HasSubstr("no pattern"));
  EXPECT_THAT(problemOf(turned, {.model = MotionModel::Shift}), HasSubstr("--model"));
  EXPECT_THAT(problemOf(turned, {.minInliers = 31}), HasSubstr("--min-inliers"));
}

}  // namespace
}  // namespace warpix::test
