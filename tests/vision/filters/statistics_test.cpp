#include "vision/filters/statistics.hpp"

#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Statistics);

std::vector<ChannelStatistics> measuredOn(Stream& stream, const Image& image) {
  return measureChannels(stream, stream.copyToDevice(image));
}

void expectStatisticsOf(const std::vector<double>& values, const ChannelStatistics& found) {
  const auto count = double(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  EXPECT_EQ(found.count, values.size());
  EXPECT_EQ(found.least, *std::min_element(values.begin(), values.end()));
  EXPECT_EQ(found.greatest, *std::max_element(values.begin(), values.end()));
  EXPECT_NEAR(found.mean, mean, 1e-10 * std::abs(mean));
  EXPECT_NEAR(found.standardDeviation(), std::sqrt(variance), 1e-10 * std::sqrt(variance));
}

TEST_P(Statistics, AgreeWithDoublesInTheBitsOfEveryDevice) {
  for (const SampleType type : kAllSampleTypes) {
    for (const ImageShape shape :
         {ImageShape{2, 1, 1, type}, {101, 7, 2, type}, {211, 210, 3, type}, {5, 33, 4, type}}) {
      const Image image = noiseImage(shape, 7);
      const auto found = measuredOn(stream(), image);
      const auto baseline = onBaseline([&](Stream& on) { return measuredOn(on, image); });
      const auto histograms = histogramsOf(stream(), stream().copyToDevice(image), found);
      const std::vector<double> samples = samplesOf(image);
      for (int c = 0; c < shape.channels; ++c) {
        SCOPED_TRACE(describe(shape));
        const double low = type == SampleType::F32 ? found[c].least : 0;
        const double high = type == SampleType::F32 ? found[c].greatest : whiteOf(type) + 1;
        std::vector<double> values;
        Histogram histogram = {};
        for (size_t i = c; i < samples.size(); i += shape.channels) {
          values.push_back(samples[i]);
          ++histogram.at(std::min(255, int((samples[i] - low) / (high - low) * 256)));
        }
        expectStatisticsOf(values, found[c]);
        EXPECT_EQ(histograms[c], histogram);
        EXPECT_EQ(found[c].mean, baseline[c].mean);
        EXPECT_EQ(found[c].scatter, baseline[c].scatter);
      }
    }
  }
}

TEST_P(Statistics, ASmallSpreadSurvivesALargeMean) {
  const Image image =
      makeImage({999, 4, 1, SampleType::F32}, [](int x, int, int) { return 16e6 + int(x % 3 == 0); });
  EXPECT_NEAR(measuredOn(stream(), image)[0].standardDeviation(), std::sqrt(2.0) / 3, 1e-12);
}

TEST_P(Statistics, SamplesThatAreNotFiniteAreCountedApart) {
  const Image image = imageOf({4, 1, 2, SampleType::F32}, {-1, NAN, INFINITY, NAN, 3, NAN, NAN, -INFINITY});
  const auto found = measuredOn(stream(), image);
  expectStatisticsOf({-1, 3}, found[0]);
  EXPECT_EQ(found[0].nonFinite, 2);
  EXPECT_EQ(found[1].count, 0);
  const auto histograms = histogramsOf(stream(), stream().copyToDevice(image), found);
  Histogram ends = {1};
  ends.back() = 1;
  EXPECT_EQ(histograms, (std::vector{ends, Histogram{}}));
}

TEST_P(Statistics, PagesMergeAsOneImage) {
  ChannelStatistics all;
  all.merge(measuredOn(stream(), imageOf({3, 1}, {1, 2, 6}))[0]);
  all.merge(measuredOn(stream(), imageOf({2, 1}, {200, 90}))[0]);
  expectStatisticsOf({1, 2, 6, 200, 90}, all);
}

}  // namespace
}  // namespace warpix::test
