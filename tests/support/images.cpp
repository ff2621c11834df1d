#include "tests/support/images.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace warpix::test {

Image makeImage(const ImageShape& shape, const std::function<double(int, int, int)>& value) {
  Image image(shape);
  withSampleType(shape.type, [&]<class T>(T) {
    for (int y = 0; y < shape.height; ++y) {
      T* sample = image.row<T>(y);
      for (int x = 0; x < shape.width; ++x) {
        for (int c = 0; c < shape.channels; ++c) *sample++ = T(value(x, y, c));
      }
    }
  });
  return image;
}

Image imageOf(const ImageShape& shape, const std::vector<double>& samples) {
  EXPECT_EQ(samples.size(), shape.pixels() * shape.channels);
  size_t next = 0;
  return makeImage(shape, [&](int, int, int) { return samples.at(next++); });
}

Image noiseImage(const ImageShape& shape, unsigned seed) {
  std::mt19937 random(seed);
  const double range = shape.type == SampleType::F32 ? 1 : whiteOf(shape.type) + 1;
  return makeImage(shape, [&](int, int, int) { return double(random()) * 0x1p-32 * range; });
}

double sampleAt(const Image& image, int x, int y, int channel) {
  return withSampleType(image.type(), [&]<class T>(T) {
    return double(image.row<T>(y)[size_t(x) * image.channels() + channel]);
  });
}

std::vector<double> samplesOf(const Image& image) {
  std::vector<double> samples;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      for (int c = 0; c < image.channels(); ++c) samples.push_back(sampleAt(image, x, y, c));
    }
  }
  return samples;
}

testing::AssertionResult sameBytes(const Image& actual, const Image& expected) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure()
           << describe(actual.shape()) << ", expected " << describe(expected.shape());
  }
  for (int y = 0; y < actual.height(); ++y) {
    if (std::memcmp(actual.row(y), expected.row(y), actual.shape().rowBytes()) == 0) continue;
    size_t byte = 0;
    while (actual.row(y)[byte] == expected.row(y)[byte]) ++byte;
    const int x = int(byte / actual.shape().pixelBytes());
    const int c = int(byte / bytesPerSample(actual.type()) % actual.channels());
    return testing::AssertionFailure()
           << describe(actual.shape()) << " at (" << x << ", " << y << ") channel " << c << ": "
           << sampleAt(actual, x, y, c) << ", expected " << sampleAt(expected, x, y, c);
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult closeTo(const Image& actual, const std::function<double(int, int, int)>& expected,
                                 double tolerance) {
  for (int y = 0; y < actual.height(); ++y) {
    for (int x = 0; x < actual.width(); ++x) {
      for (int c = 0; c < actual.channels(); ++c) {
        const double wanted = expected(x, y, c);
        if (std::abs(sampleAt(actual, x, y, c) - wanted) <= tolerance) continue;
        return testing::AssertionFailure()
               << describe(actual.shape()) << " at (" << x << ", " << y << ") channel " << c << ": "
               << sampleAt(actual, x, y, c) << ", expected " << wanted;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace warpix::test
