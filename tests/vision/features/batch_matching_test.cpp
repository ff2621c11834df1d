#include "vision/features/batch_matching.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <deque>
#include <random>

#include "core/error.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(BatchMatching);

using WholeRows = std::vector<std::vector<int>>;
using MatchRows = std::vector<std::tuple<int, int, double>>;

/// Noisy copies of a few prototypes, which gives matches that pass, matches that fail, and ties.
WholeRows clusteredRows(size_t count, size_t length, unsigned seed) {
  std::minstd_rand noise(seed);
  WholeRows rows(count, std::vector<int>(length));
  for (std::vector<int>& row : rows) {
    std::mt19937 prototype(noise() % 40);
    for (int& value : row) value = int(prototype() % 250 + (noise() % length == 0 ? noise() % 5 : 0));
  }
  return rows;
}

DeviceDescriptors uploadRows(Stream& stream, const WholeRows& rows, size_t length, SampleType type) {
  Descriptors descriptors(type, rows.size(), length);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (type == SampleType::U8) std::ranges::copy(rows[i], descriptors.row(i));
    if (type == SampleType::F32) std::ranges::copy(rows[i], descriptors.row<float>(i));
  }
  return {stream, descriptors};
}

/// From the whole matrix of distances.
MatchRows plainMatchRows(const WholeRows& input, const WholeRows& reference, const MatchOptions& options) {
  std::vector<std::vector<double>> distances(input.size(), std::vector<double>(reference.size()));
  for (size_t i = 0; i < input.size(); ++i) {
    for (size_t j = 0; j < reference.size(); ++j) {
      const int *a = input[i].data(), *b = reference[j].data();
      int sum = 0;
      for (const int* end = a + input[i].size(); a != end; ++a, ++b) {
        sum += options.metric == Metric::Hamming ? std::popcount(unsigned(*a ^ *b))
               : options.metric == Metric::Sad   ? std::abs(*a - *b)
                                                 : (*a - *b) * (*a - *b);
      }
      distances[i][j] = options.metric == Metric::L2 ? std::sqrt(sum) : sum;
    }
  }
  MatchRows matches;
  for (size_t i = 0; i < input.size() && !reference.empty(); ++i) {
    const size_t j = std::ranges::min_element(distances[i]) - distances[i].begin();
    const double distance = distances[i][j];
    bool passes = true;
    for (size_t other = 0; other < reference.size() && options.ratio < 1; ++other)
      passes = passes && (other == j || distance < options.ratio * distances[i][other]);
    for (size_t other = 0; other < input.size() && options.crossCheck; ++other)
      passes = passes && std::pair(distances[other][j], other) >= std::pair(distance, i);
    if (passes) matches.emplace_back(i, j, distance);
  }
  return matches;
}

void expectPlainMatches(Stream& stream, size_t count, const std::vector<size_t>& referenceCounts,
                        size_t length, const MatchOptions& options, SampleType type = SampleType::U8) {
  const WholeRows input = clusteredRows(count, length, 1000);
  std::vector<MatchRows> expected;
  std::deque<DeviceDescriptors> uploaded;
  std::vector<const DeviceDescriptors*> references;
  for (const size_t referenceCount : referenceCounts) {
    const WholeRows reference = clusteredRows(referenceCount, length, references.size() + 1);
    expected.push_back(plainMatchRows(input, reference, options));
    references.push_back(&uploaded.emplace_back(uploadRows(stream, reference, length, type)));
  }
  std::vector<MatchRows> found;
  for (const auto& list :
       matchWithEach(stream, uploadRows(stream, input, length, type), references, options)) {
    MatchRows& rows = found.emplace_back();
    for (const Match& match : list) rows.emplace_back(match.index, match.referenceIndex, match.distance);
  }
  EXPECT_EQ(found, expected) << "metric " << int(options.metric) << ", length " << length;
  EXPECT_EQ(expected.back().empty(), count == 0);
}

TEST_P(BatchMatching, EveryMetricEqualsAPlainSearch) {
  const std::vector<size_t> counts = {30, 0, 1, 2, 135};
  expectPlainMatches(stream(), 270, counts, 128, {Metric::L2});
  expectPlainMatches(stream(), 50, counts, 200, {Metric::Ssd, 0.5});
  expectPlainMatches(stream(), 50, counts, 32, {Metric::Hamming});
  expectPlainMatches(stream(), 50, counts, 17, {Metric::Sad});
  expectPlainMatches(stream(), 50, counts, 5, {Metric::L2}, SampleType::F32);
  expectPlainMatches(stream(), 0, counts, 16, {Metric::L2});
}

TEST_P(BatchMatching, EitherTestMayBeOff) {
  for (const MatchOptions options :
       {MatchOptions{.ratio = 1}, {.crossCheck = false}, {.ratio = 1, .crossCheck = false}})
    expectPlainMatches(stream(), 270, {1, 40}, 16, options);
}

TEST_P(BatchMatching, TakesMorePairsThanOneLaunchHolds) {
  expectPlainMatches(stream(), 20, std::vector<size_t>(150, 25), 16, {});
}

TEST_P(BatchMatching, RefusesAReferenceOfAnotherKind) {
  const DeviceDescriptors input(stream(), {SampleType::U8, 3, 128}), other(stream(), {SampleType::U8, 3, 32});
  EXPECT_THROW(matchWithEach(stream(), input, std::array{&input, &other}, {}), Error);
}

}  // namespace
}  // namespace warpix::test
