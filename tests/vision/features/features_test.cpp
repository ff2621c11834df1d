#include "vision/features/features.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/texture.hpp"
#include "vision/features/keypoint_candidates.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(FindFeatures);

constexpr FeatureMethod kFeatureMethods[] = {FeatureMethod::Sift, FeatureMethod::Orb};

Features featuresOn(Stream& stream, const Image& image, FeatureMethod method, size_t maxCount = 0) {
  return findFeatures(stream, stream.copyToDevice(image), {method, maxCount});
}

/// Those at the indices for which `keep` holds.
Features featuresWhere(const Features& all, const std::function<bool(size_t)>& keep) {
  Features kept{all.method, {}, {SampleType::U8, 0, all.descriptors.length}, all.imageSize};
  for (size_t i = 0; i < all.keypoints.size(); ++i) {
    if (!keep(i)) continue;
    kept.keypoints.push_back(all.keypoints[i]);
    kept.descriptors.bytes.insert(kept.descriptors.bytes.end(), all.descriptors.row(i),
                                  all.descriptors.row(i + 1));
    ++kept.descriptors.count;
  }
  return kept;
}

TEST_P(FindFeatures, EveryDeviceGivesTheSameBytes) {
  const Image images[] = {texturedImage(421, 317, 1), texturedImage(1003, 41, 2), texturedImage(47, 500, 3),
                          noiseImage({150, 131, 3}, 4), noiseImage({97, 112, 2, SampleType::U16}, 5)};
  for (const FeatureMethod method : kFeatureMethods) {
    for (const Image& image : images) {
      const auto find = [&](Stream& on) { return featuresOn(on, image, method); };
      const Features features = find(stream());
      EXPECT_TRUE(features == featuresOn(stream(), image, method, 16000));
      EXPECT_FALSE(features.keypoints.empty());
      EXPECT_TRUE(features == onBaseline(find)) << methodName(method) << " of " << describe(image.shape());
    }
  }
}

TEST_P(FindFeatures, MaxKeepsTheStrongestWithTiesInRowOrder) {
  const Image tile = texturedImage(64, 64, 6);
  const Image image =
      makeImage({256, 192}, [&](int x, int y, int) { return sampleAt(tile, x % 64, y % 64); });
  for (const FeatureMethod method : kFeatureMethods) {
    const Features all = featuresOn(stream(), image, method);
    ASSERT_GT(all.keypoints.size(), 100);
    EXPECT_TRUE(
        std::is_sorted(all.keypoints.begin(), all.keypoints.end(), [](const Keypoint& a, const Keypoint& b) {
          return std::tuple(-a.score, a.y, a.x) < std::tuple(-b.score, b.y, b.x);
        }));
    std::set<float> scores;
    std::set<std::array<float, 4>> distinct;
    for (const Keypoint& k : all.keypoints) {
      scores.insert(k.score);
      distinct.insert({k.x, k.y, k.size, k.angle});
      EXPECT_TRUE(k.x > 0 && k.x < 255 && k.y > 0 && k.y < 191 && k.angle >= 0 && k.angle < 360);
    }
    EXPECT_LT(scores.size(), all.keypoints.size());
    EXPECT_EQ(distinct.size(), all.keypoints.size());
    for (const size_t count : {1, 7, 100, 1'000'000}) {
      EXPECT_TRUE(featuresOn(stream(), image, method, count) ==
                  featuresWhere(all, [&](size_t i) { return i < count; }));
    }
  }
}

TEST_P(FindFeatures, RegionIsAppliedBeforeMax) {
  const Image image = texturedImage(240, 200, 7);
  const auto inside = [](int x, int y) { return x >= 130 && y < 120; };
  const Image region =
      stream().toDevice(makeImage({240, 200}, [&](int x, int y, int) { return inside(x, y); }));
  for (const FeatureMethod method : kFeatureMethods) {
    const Features all = featuresOn(stream(), image, method);
    size_t taken = 0;
    const Features expected = featuresWhere(all, [&](size_t i) {
      return inside(int(std::lround(all.keypoints[i].x)), int(std::lround(all.keypoints[i].y))) &&
             taken++ < 20;
    });
    ASSERT_GT(taken, 20);
    EXPECT_TRUE(findFeatures(stream(), stream().copyToDevice(image), {method, 20, &region}) == expected);
  }
  const Image smaller = stream().toDevice(texturedImage(240, 199, 7));
  EXPECT_THAT([&] { findFeatures(stream(), smaller, {.region = &region}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("240x200")));
}

TEST_P(FindFeatures, ABatchGivesWhatEachImageGivesAlone) {
  // More than one launch takes, with some that have no pyramid, and noise that overflows ORB's list.
  std::vector<Image> images;
  images.push_back(noiseImage({1, 1}, 1));
  images.push_back(noiseImage({150, 140}, 2));
  images.push_back(noiseImage({70, 90, 3, SampleType::U16}, 3));
  images.push_back(makeImage({90, 70}, [](int, int, int) { return 200; }));
  for (int i = 0; i < 14; ++i) images.push_back(texturedImage(40 + 7 * i, 100 - 3 * i, i));
  std::vector<Image> copies(images.size());
  std::vector<const Image*> batch(images.size());
  for (size_t i = 0; i < images.size(); ++i) batch[i] = &(copies[i] = stream().copyToDevice(images[i]));
  for (const FeatureMethod method : kFeatureMethods) {
    for (const size_t count : {0, 12, 4000}) {
      const std::vector<FoundFeatures> found = findFeatures(stream(), batch, {method, count});
      ASSERT_EQ(found.size(), images.size());
      EXPECT_FALSE(found.back().features.keypoints.empty());
      for (size_t i = 0; i < images.size(); ++i) {
        const Features& features = found[i].features;
        EXPECT_TRUE(features ==
                    onBaseline([&](Stream& cpu) { return featuresOn(cpu, images[i], method, count); }))
            << i;
        EXPECT_EQ(stream().download(found[i].descriptors.view().data, features.descriptors.bytes.size()),
                  features.descriptors.bytes);
      }
    }
  }
}

TEST_P(FindFeatures, BlankAndTinyImagesHaveNone) {
  for (const FeatureMethod method : kFeatureMethods) {
    for (const Image& image : {makeImage({90, 70}, [](int, int, int) { return 200; }),
                               makeImage({90, 70, 1, SampleType::F32}, [](int, int, int) { return 7; }),
                               makeImage({90, 70, 1, SampleType::F32}, [](int, int, int) { return NAN; }),
                               noiseImage({1, 1}, 1), noiseImage({300, 1}, 1), noiseImage({7, 300}, 1)}) {
      const Features none{
          method, {}, {SampleType::U8, 0, descriptorLength(method)}, Size{image.width(), image.height()}};
      EXPECT_TRUE(featuresOn(stream(), image, method) == none);
      EXPECT_TRUE(featuresOn(stream(), image, method, 10) == none);
    }
  }
}

TEST_P(FindFeatures, EverySmallSizeMatchesTheBaseline) {
  for (int side = 8; side <= 41; ++side) {
    const Image image = noiseImage({side, 74 - side}, side);
    for (const FeatureMethod method : kFeatureMethods) {
      const auto find = [&](Stream& on) { return featuresOn(on, image, method); };
      EXPECT_TRUE(find(stream()) == onBaseline(find)) << methodName(method) << " at " << side;
    }
  }
}

TEST_P(FindFeatures, DeepImagesMayHaveAnyRange) {
  Image image = texturedImage(160, 120, 8);
  image.row(0)[0] = 0;
  image.row(0)[1] = 255;
  const auto scaled = [&](SampleType type, double scale, double offset) {
    return makeImage({160, 120, 1, type},
                     [&](int x, int y, int) { return sampleAt(image, x, y) * scale + offset; });
  };
  Image withHoles = scaled(SampleType::F32, 1, 0);
  withHoles.row<float>(0)[0] = NAN;
  withHoles.row<float>(0)[1] = INFINITY;
  for (const FeatureMethod method : kFeatureMethods) {
    const Features expected = featuresOn(stream(), image, method);
    for (const Image& deep : {scaled(SampleType::U16, 257, 0), scaled(SampleType::U16, 16, 100),
                              scaled(SampleType::F32, 1 / 255.0, 0), scaled(SampleType::F32, 40, -3000)}) {
      EXPECT_TRUE(featuresOn(stream(), deep, method) == expected) << describe(deep.shape());
    }
    EXPECT_GE(featuresOn(stream(), withHoles, method).keypoints.size(), expected.keypoints.size() * 9 / 10);
  }
}

TEST_P(FindFeatures, DenseCandidatesAreAllKept) {
  // Bright dots, 4 pixels apart, give more corners than there is room for at first.
  const Image dots =
      makeImage({332, 332}, [](int x, int y, int) { return x % 4 == 0 && y % 4 == 0 ? 255 : 0; });
  const Features features = featuresOn(stream(), dots, FeatureMethod::Orb);
  EXPECT_GT(features.keypoints.size(), dots.shape().pixels() / 16);
  EXPECT_EQ(std::count_if(features.keypoints.begin(), features.keypoints.end(),
                          [](const Keypoint& keypoint) { return keypoint.size == 31; }),
            75 * 75);
}

TEST_P(FindFeatures, MaxHoldsAmongThousandsOfTies) {
  // Dots overflow the list of candidates, blobs tie in score, and every pixel along a stripe ties as an
  // extremum.
  const Image dots =
      makeImage({332, 332}, [](int x, int y, int) { return x % 4 == 0 && y % 4 == 0 ? 255 : 0; });
  const Image blobs =
      makeImage({301, 283}, [](int x, int y, int) { return x % 6 < 3 && y % 6 < 3 ? 255 : 0; });
  const Image stripes = makeImage({150, 90}, [](int x, int, int) { return x % 6 < 3 ? 255 : 0; });
  for (const FeatureMethod method : kFeatureMethods) {
    for (const Image* image : {&dots, &blobs, &stripes}) {
      const Features all = onBaseline([&](Stream& on) { return featuresOn(on, *image, method); });
      for (const size_t count : {5, 900, 4000}) {
        EXPECT_TRUE(featuresOn(stream(), *image, method, count) ==
                    featuresWhere(all, [&](size_t i) { return i < count; }))
            << methodName(method) << " " << count << " of " << describe(image->shape());
      }
    }
  }
}

TEST_P(FindFeatures, TheStrongestOfASmallImageMatchTheBaseline) {
  const Image image = texturedImage(90, 70, 9);
  for (const FeatureMethod method : kFeatureMethods) {
    const auto find = [&](Stream& on) { return featuresOn(on, image, method, 12); };
    const Features features = find(stream());
    EXPECT_EQ(features.keypoints.size(), 12);
    EXPECT_TRUE(features == onBaseline(find)) << methodName(method);
  }
}

TEST_P(FindFeatures, SiftFindsABlobsCentreSizeAndSlope) {
  for (const double sigma : {2.0, 3.7, 9.0}) {
    for (const double degrees : {0.0, 30.0, 250.0}) {
      const Image image = makeImage({101, 90, 1, SampleType::F32}, [&](int x, int y, int) {
        const double dx = x - 50.3;
        const double dy = y - 41.6;
        const double uphill = dx * std::cos(degrees * M_PI / 180) - dy * std::sin(degrees * M_PI / 180);
        return std::exp(-(dx * dx + dy * dy) / (2 * sigma * sigma)) +
               0.15 * std::clamp(uphill / sigma, -6.0, 6.0);
      });
      const Features features = featuresOn(stream(), image, FeatureMethod::Sift);
      const auto blob =
          std::find_if(features.keypoints.begin(), features.keypoints.end(),
                       [](const Keypoint& k) { return std::hypot(k.x - 50.3, k.y - 41.6) < 0.1; });
      ASSERT_NE(blob, features.keypoints.end()) << sigma << " " << degrees;
      // The difference of the Gaussians s and 2^(1/3) s peaks where their geometric mean is the blob's sigma.
      EXPECT_NEAR(blob->size / (2 * sigma), std::pow(2, -1 / 6.0), 0.03);
      // The slope makes a broad peak among the angles, so one bin is all that can be asked.
      EXPECT_NEAR(std::remainder(blob->angle - degrees, 360), 0, 10);
    }
  }
}

TEST(StrongestCandidates, DuplicatesDoNotUseUpTheCount) {
  std::vector<KeypointCandidate> candidates(60);
  for (int i = 0; i < 60; ++i) candidates[i] = {float(i % 6), 1, 2, 3, 0};
  const std::vector<KeypointCandidate> chosen = strongestCandidates(candidates, 4);
  ASSERT_EQ(chosen.size(), 4);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(chosen[i].score, 5 - i);
}

}  // namespace
}  // namespace warpix::test
