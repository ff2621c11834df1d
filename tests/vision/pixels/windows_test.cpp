// The median, Canny's edges and integral images.
#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "tests/support/borders.hpp"
#include "tests/vision/pixels/pixel_suite.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/pixels/canny.hpp"
#include "vision/pixels/integral.hpp"
#include "vision/pixels/median.hpp"

namespace warpix::test {
namespace {

WARPIX_PIXEL_SUITE(PixelWindows);

double medianOfWindow(const Image& image, int x, int y, int channel, int side, Border border) {
  if (std::isnan(valueAt(image, x, y, channel))) return sampleAt(image, x, y, channel);
  std::vector<double> values;
  for (int at = 0; at < side * side; ++at) {
    const double value =
        paddedSampleAt(image, x + at % side - side / 2, y + at / side - side / 2, channel, border);
    if (!std::isnan(value) && !(image.shape().hasNoData && value == image.shape().noData()))
      values.push_back(value);
  }
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  if (image.type() == SampleType::F32) return median;
  return image.shape().hasNoData && std::floor(median + 0.5) == 7 ? 6 : std::floor(median + 0.5);
}

TEST_P(PixelWindows, TheMedianIsTheMiddleOfWhatIsNoGap) {
  using enum Border;
  struct Case {
    int side;
    Border border;
    bool gaps;
  };
  for (const Case& given : {Case{3, Replicate, false}, Case{3, Wrap, true}, Case{5, Reflect101, false},
                            Case{5, Constant, true}}) {
    std::vector<Image> images = assortedImages(given.gaps);
    images.push_back(makeImage({40, 30, 1, SampleType::F32},
                               [](int x, int y, int) { return (x * 7 + y * y) % 11 - 5.5; }));
    const std::vector<Image> results = resultsOf(Median(given.side, given.border), images);
    for (size_t i = 0; i < images.size(); ++i) {
      const auto expected = [&](int x, int y, int c) {
        return medianOfWindow(images[i], x, y, c, given.side, given.border);
      };
      EXPECT_TRUE(sameBytes(results[i], makeImage(images[i].shape(), expected)))
          << describe(images[i].shape());
    }
  }
}

TEST_P(PixelWindows, CannyIsOpenCvs) {
  std::vector<Image> images = assortedImages(false);
  ThreadPool threads(1);
  Stream cpu(threads);
  images.push_back(Convolution::gaussian(1.5).apply(cpu, noiseImage({333, 200}, 1)));
  // A faint line that winds through many bands and blocks, and is strong only at its far end.
  images.push_back(makeImage({300, 260}, [](int x, int y, int) {
    const bool line = (x % 20 < 6 && y > 8 && y < 250) || (x % 40 < 26 && y > 244 && y < 250) ||
                      ((x + 20) % 40 < 26 && y > 8 && y < 14);
    return !line ? 0 : x > 290 ? 200 : 10;
  }));
  for (const auto& [low, high] : {std::pair(20.5, 70.0), std::pair(300.0, 600.0)}) {
    const std::vector<Image> results = resultsOf(Canny(low, high), images);
    for (size_t i = 0; i < images.size(); ++i) {
      const Image& image = images[i];
      if (image.type() != SampleType::U8) continue;
      cv::Mat source = cv::Mat(image.height(), image.width(), CV_8UC(image.channels()), image.view().data,
                               image.view().stride)
                           .clone();
      if (image.shape().colourChannels() == 3)
        cv::cvtColor(source, source, image.channels() == 3 ? cv::COLOR_RGB2BGR : cv::COLOR_RGBA2BGRA);
      cv::Mat1b edges;
      cv::Canny(source, edges, low, high, 3, true);
      EXPECT_TRUE(closeTo(
          results[i], [&](int x, int y, int) { return edges(y, x); }, 0))
          << describe(image.shape());
    }
  }
  resultsOf(Canny(1, 2), assortedImages(true));
  resultsOf(Canny(6e4, 12e4), assortedImages(true));
}

template <class Sum>
void checkIntegralOf(Stream& stream, const Image& image) {
  const Buffer onDevice = stream.array<uint8_t>(integralBytes(image.shape()));
  integrate(stream, stream.copyToDevice(image), onDevice.data());
  const std::vector<Sum> sums = stream.download(onDevice.data<Sum>(), onDevice.size() / sizeof(Sum));
  const size_t channels = image.channels();
  std::vector<Sum> columns(image.width() * channels), expected;
  for (int y = 0; y < image.height(); ++y) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const double value = valueAt(image, int(i / channels), y, int(i % channels));
      columns[i] += std::isnan(value) ? 0 : Sum(value);
      expected.push_back((i < channels ? 0 : expected[expected.size() - channels]) + columns[i]);
    }
  }
  EXPECT_TRUE(sums == expected) << describe(image.shape());
}

TEST_P(PixelWindows, IntegralsAreExact) {
  std::vector<Image> images = assortedImages(true);
  images.push_back(noiseImage({1100, 283, 1, SampleType::U16}, 1));
  images.push_back(noiseImage({513, 17, 3}, 2));
  for (const Image& image : images)
    image.type() == SampleType::F32 ? checkIntegralOf<double>(stream(), image)
                                    : checkIntegralOf<int64_t>(stream(), image);
}

}  // namespace
}  // namespace warpix::test
