// What the tests of pixel operations share.
#pragma once

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/operation.hpp"

namespace warpix::test {

/// Noise of every depth, with 1 to 4 channels and with 5 bands, in sizes that end within vectors, chunks and
/// blocks. With `gaps`, a seventh of the samples are transparent, no-data or NaN.
inline std::vector<Image> mixedImages(bool gaps, unsigned seed = 0) {
  std::vector<Image> images;
  for (const SampleType type : kAllSampleTypes) {
    for (int channels = 1; channels <= 5; ++channels) {
      ImageShape shape{67 + 13 * channels, 37 - 3 * channels, channels, type,
                       channels == 5 ? ChannelKind::Numbers : ChannelKind::Colour};
      const Image noise = noiseImage(shape, ++seed);
      const double gap = shape.hasAlpha() ? 0 : type == SampleType::F32 && channels == 3 ? NAN : 7;
      if (gaps && gap == 7) shape.setNoData(7);
      images.push_back(makeImage(shape, [&](int x, int y, int c) {
        return gaps && (x + 3 * y + c + seed) % 7 == 0 ? gap : sampleAt(noise, x, y, c);
      }));
    }
    images.push_back(noiseImage({1, 1, 1, type}, ++seed));
    images.push_back(noiseImage({2, 70, 3, type}, ++seed));
  }
  return images;
}

/// The sample, or NaN for a gap.
inline double valueAt(const Image& image, int x, int y, int channel) {
  const double sample = sampleAt(image, x, y, channel);
  return image.shape().hasNoData && sample == image.shape().noData() ? NAN : sample;
}

class PixelSuite : public DeviceTest {
 protected:
  /// The results for one batch, which must have the baseline's bytes and figures. Image i is named "i".
  std::vector<Image> resultsOf(const Operation& operation, const std::vector<Image>& images) {
    const auto run = [&](Stream& on) {
      std::vector<Image> sources;
      std::vector<Plan> plans;
      for (const Image& image : images) {
        plans.push_back(operation.plan({image.shape(), std::to_string(sources.size())}));
        sources.push_back(on.copyToDevice(image));
      }
      observed_.assign(images.size(), {});
      std::vector<BatchItem> batch(images.size());
      for (size_t i = 0; i < images.size(); ++i) batch[i] = {&sources[i], &plans[i], &observed_[i]};
      std::vector<Image> results = operation.run(on, batch);
      for (Image& result : results) result = on.toHost(std::move(result));
      return results;
    };
    const std::vector<Image> expected = onBaseline(run);
    const std::vector<Observations> baseline = observed_;
    std::vector<Image> results = run(stream());
    for (size_t i = 0; i < images.size(); ++i) {
      EXPECT_TRUE(sameBytes(results[i], expected[i])) << describe(images[i].shape());
      // As text, in which NaN equals NaN.
      EXPECT_EQ(testing::PrintToString(observed_[i].figures), testing::PrintToString(baseline[i].figures));
    }
    return results;
  }

  /// Of the latest batch.
  const std::vector<double>& figure(size_t image, std::string_view name) const {
    return observed_[image].figures.at(name);
  }

 private:
  std::vector<Observations> observed_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define WARPIX_PIXEL_SUITE(Suite)                                       \
  class Suite : public PixelSuite {};                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(deviceNames()), \
                           [](const auto& device) { return device.param; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace warpix::test
