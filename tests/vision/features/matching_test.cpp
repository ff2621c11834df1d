#include "vision/features/matching.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <opencv2/features2d.hpp>
#include <random>

#include "core/error.hpp"
#include "tests/support/devices.hpp"

namespace warpix {

std::ostream& operator<<(std::ostream& out, const Match& match) {
  return out << '[' << match.index << ", " << match.referenceIndex << ", " << match.distance << ']';
}

namespace test {
namespace {

WARPIX_DEVICE_SUITE(Matching);

using Matches = std::vector<Match>;

Descriptors descriptorsOf(SampleType type, size_t length, const std::vector<float>& values) {
  Descriptors descriptors(type, values.size() / length, length);
  if (type == SampleType::F32) {
    std::ranges::copy(values, descriptors.row<float>(0));
  } else {
    std::ranges::copy(values, descriptors.row(0));
  }
  return descriptors;
}

/// Whole numbers under `levels`, times `step`. Few levels make many ties.
Descriptors randomDescriptors(SampleType type, size_t count, size_t length, unsigned seed, int levels = 256,
                              float step = 1) {
  std::minstd_rand random(seed);
  std::vector<float> values(count * length);
  for (float& value : values) value = float(random() / 7 % levels) * step;
  return descriptorsOf(type, length, values);
}

double plainDistance(const Descriptors& a, size_t i, const Descriptors& b, size_t j, Metric metric) {
  const uint8_t* bytesA = a.row(i);
  const uint8_t* bytesB = b.row(j);
  const auto* floatsA = a.row<float>(i);
  const auto* floatsB = b.row<float>(j);
  double sum = 0;
  for (size_t n = 0; n < a.length; ++n) {
    const double difference =
        a.type == SampleType::F32 ? double(floatsA[n]) - floatsB[n] : bytesA[n] - bytesB[n];
    sum += metric == Metric::Hamming ? std::popcount(unsigned(bytesA[n] ^ bytesB[n]))
           : metric == Metric::Sad   ? std::fabs(difference)
                                     : difference * difference;
  }
  return metric == Metric::L2 ? std::sqrt(sum) : sum;
}

Matches plainNeighbours(const Descriptors& input, const Descriptors& reference, Metric metric, size_t k) {
  Matches all;
  for (size_t i = 0; i < input.count; ++i) {
    Matches row(reference.count);
    for (size_t j = 0; j < row.size(); ++j)
      row[j] = {int(i), int(j), plainDistance(input, i, reference, j, metric)};
    for (size_t n = 0; n < std::min(k, row.size()); ++n) {
      Match* nearest =
          std::min_element(row.data(), row.data() + row.size(),
                           [](const Match& a, const Match& b) { return a.distance < b.distance; });
      all.push_back(*nearest);
      nearest->distance = INFINITY;
    }
  }
  return all;
}

Matches neighboursOn(Stream& on, const Descriptors& input, const Descriptors& reference, Metric metric,
                     size_t k) {
  return nearestNeighbours(on, {on, input}, {on, reference}, metric, k);
}

Matches matchesOn(Stream& on, const Descriptors& input, const Descriptors& reference,
                  const MatchOptions& options) {
  return matchDescriptors(on, {on, input}, {on, reference}, options);
}

TEST_P(Matching, EveryMetricAndLengthEqualsAPlainSearch) {
  unsigned seed = 1;
  for (const Metric metric : {Metric::L2, Metric::Ssd, Metric::Sad, Metric::Hamming}) {
    for (const size_t length : {1, 16, 17, 32, 33, 128, 129, 256, 257}) {
      for (const SampleType type : {SampleType::U8, SampleType::F32}) {
        if (type == SampleType::F32 && (metric == Metric::Hamming || length > 33)) continue;
        const Descriptors input = randomDescriptors(type, 1 + seed * 7 % 37, length, seed);
        const Descriptors reference = randomDescriptors(type, 1 + seed * 53 % 150, length, seed + 1000);
        const size_t k = 1 + seed++ % 3;
        ASSERT_EQ(neighboursOn(stream(), input, reference, metric, k),
                  plainNeighbours(input, reference, metric, k))
            << "metric " << int(metric) << ", length " << length << ", k " << k;
      }
    }
  }
}

TEST_P(Matching, TheLowestIndexWinsTies) {
  const Descriptors input = randomDescriptors(SampleType::U8, 9, 5, 1, 2);
  const Descriptors reference = randomDescriptors(SampleType::U8, 3001, 5, 2, 2);
  for (const Metric metric : {Metric::L2, Metric::Sad, Metric::Hamming}) {
    for (const size_t k : {1, 2, 7}) {
      ASSERT_EQ(neighboursOn(stream(), input, reference, metric, k),
                plainNeighbours(input, reference, metric, k));
    }
  }
}

TEST_P(Matching, LargeSetsEqualOpenCv) {
  for (const auto& [metric, norm, length] : {std::tuple(Metric::Ssd, cv::NORM_L2SQR, 128),
                                             {Metric::Ssd, cv::NORM_L2SQR, 200},
                                             {Metric::Sad, cv::NORM_L1, 64},
                                             {Metric::Hamming, cv::NORM_HAMMING, 32}}) {
    Descriptors input = randomDescriptors(SampleType::U8, 530, length, 3);
    Descriptors reference = randomDescriptors(SampleType::U8, 1100, length, 4);
    std::vector<std::vector<cv::DMatch>> lists;
    cv::BFMatcher(norm).knnMatch(cv::Mat(int(input.count), length, CV_8U, input.row(0)),
                                 cv::Mat(int(reference.count), length, CV_8U, reference.row(0)), lists, 2);
    Matches expected;
    for (const auto& list : lists) {
      for (const cv::DMatch& match : list)
        expected.push_back({match.queryIdx, match.trainIdx, match.distance});
    }
    EXPECT_EQ(neighboursOn(stream(), input, reference, metric, 2), expected);
  }
}

TEST_P(Matching, FloatsRoundAlikeOnEveryDevice) {
  const Descriptors input = randomDescriptors(SampleType::F32, 41, 61, 5, 100000, 1.37e-5F);
  const Descriptors reference = randomDescriptors(SampleType::F32, 300, 61, 6, 100000, 1.37e-5F);
  for (const Metric metric : {Metric::L2, Metric::Sad}) {
    const auto search = [&](Stream& on) { return neighboursOn(on, input, reference, metric, 2); };
    const Matches found = search(stream());
    EXPECT_EQ(found, onBaseline(search));
    for (const Match& match : found) {
      const double exact = plainDistance(input, match.index, reference, match.referenceIndex, metric);
      EXPECT_NEAR(match.distance, exact, exact * 2e-6);
    }
  }
}

TEST_P(Matching, TheLargestDistancesDoNotOverflow) {
  for (const size_t length : {128, 256, 32768, 70000}) {
    Descriptors sides(SampleType::U8, 2, length);
    std::fill_n(sides.row(1), length, 255);
    const double far = 65025.0 * length;
    EXPECT_EQ(neighboursOn(stream(), sides, sides, Metric::Ssd, 2),
              (Matches{{0, 0, 0}, {0, 1, far}, {1, 1, 0}, {1, 0, far}}));
    EXPECT_EQ(neighboursOn(stream(), sides, sides, Metric::Hamming, 2)[1].distance, 8.0 * length);
  }
}

TEST_P(Matching, RatioTestAndCrossCheckEqualTheirDefinitions) {
  const Descriptors input = randomDescriptors(SampleType::U8, 300, 3, 7);
  const Descriptors reference = randomDescriptors(SampleType::U8, 270, 3, 8);
  for (const Metric metric : {Metric::L2, Metric::Sad}) {
    const Matches forwards = plainNeighbours(input, reference, metric, 2);
    const Matches backwards = plainNeighbours(reference, input, metric, 1);
    for (const MatchOptions options :
         {MatchOptions{metric, 0.8, true}, {metric, 0.6, false}, {metric, 1, true}, {metric, 1, false}}) {
      Matches expected;
      for (size_t i = 0; i < forwards.size(); i += 2) {
        const Match& match = forwards[i];
        if (options.ratio < 1 && match.distance >= options.ratio * forwards[i + 1].distance) continue;
        if (options.crossCheck && backwards[match.referenceIndex].referenceIndex != match.index) continue;
        expected.push_back(match);
      }
      EXPECT_GT(expected.size(), 20U);
      EXPECT_EQ(matchesOn(stream(), input, reference, options), expected);
    }
  }
}

TEST_P(Matching, ManyNeighboursOfManyQueriesKeepTheirOrder) {
  std::vector<float> values(1100);
  for (size_t i = 0; i < values.size(); ++i) values[i] = float(i * 37 % 251);
  const Descriptors input = descriptorsOf(SampleType::U8, 1, values);
  values.resize(520);
  const Descriptors reference = descriptorsOf(SampleType::U8, 1, values);
  EXPECT_TRUE(nearestNeighbours(stream(), {stream(), input}, {stream(), reference}, Metric::Sad, 512) ==
              plainNeighbours(input, reference, Metric::Sad, 512));
}

TEST_P(Matching, TinySets) {
  EXPECT_EQ(neighboursOn(stream(), descriptorsOf(SampleType::F32, 2, {0, 0, 3.5, 4, 6, 5}),
                         descriptorsOf(SampleType::F32, 2, {5, 5}), Metric::Ssd, 1),
            (Matches{{0, 0, 50}, {1, 0, 3.25}, {2, 0, 1}}));
  const Descriptors input = descriptorsOf(SampleType::U8, 1, {0, 3});
  const Descriptors reference = descriptorsOf(SampleType::U8, 1, {1, 7});
  EXPECT_EQ(matchesOn(stream(), input, reference, {}), (Matches{{0, 0, 1}}));
  EXPECT_EQ(neighboursOn(stream(), input, reference, Metric::L2, 3),
            (Matches{{0, 0, 1}, {0, 1, 7}, {1, 0, 2}, {1, 1, 4}}));
  EXPECT_EQ(matchesOn(stream(), input, descriptorsOf(SampleType::U8, 1, {4}), {}), (Matches{{1, 0, 1}}));

  const Descriptors none(SampleType::U8, 0, 1);
  EXPECT_EQ(matchesOn(stream(), none, reference, {}), Matches{});
  EXPECT_EQ(matchesOn(stream(), input, none, {}), Matches{});
}

TEST_P(Matching, FindsTheLastOf300000) {
  Descriptors reference(SampleType::U8, 300000, 16);
  Descriptors input(SampleType::U8, 1, 16);
  reference.bytes.back() = input.bytes.back() = 9;
  for (const Metric metric : {Metric::L2, Metric::Sad, Metric::Hamming}) {
    EXPECT_EQ(matchesOn(stream(), input, reference, {metric}), (Matches{{0, 299999, 0}}));
  }
}

TEST(MatchingErrors, NameTheCause) {
  ThreadPool threads(1);
  Stream stream(threads);
  const auto failsWith = [&](const Descriptors& input, const Descriptors& reference, Metric metric,
                             const char* text) {
    EXPECT_THAT([&] { matchesOn(stream, input, reference, {metric}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
  };
  const Descriptors floats = descriptorsOf(SampleType::F32, 2, {1, 2});
  failsWith({SampleType::U8, 1, 2}, floats, Metric::L2, "2 u8 values and the reference's are 2 f32");
  failsWith({SampleType::F32, 0, 3}, floats, Metric::L2, "3 f32 values");
  failsWith(floats, floats, Metric::Hamming, "use l2");
  failsWith(descriptorsOf(SampleType::F32, 2, {1, 2, 3, NAN}), floats, Metric::L2, "descriptor 1 holds NaN");
  failsWith(floats, descriptorsOf(SampleType::F32, 2, {-INFINITY, 2}), Metric::L2, "descriptor 0 holds -inf");
  failsWith(floats, descriptorsOf(SampleType::F32, 2, {1e30F, 2}), Metric::L2, "overflow");
  failsWith({SampleType::U8, 4, 0}, floats, Metric::L2, "no values");
}

}  // namespace
}  // namespace test
}  // namespace warpix
