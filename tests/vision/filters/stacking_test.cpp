#include "vision/filters/stacking.hpp"

#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Stacking);

constexpr StackOperation kStackOperations[] = {StackOperation::Mean, StackOperation::Max, StackOperation::Min,
                                               StackOperation::Median};

Image stackedOn(Stream& stream, const std::vector<Image>& frames, StackOperation operation,
                uint64_t memoryBytes = 1 << 20) {
  if (operation == StackOperation::Median) {
    const auto read = [&](int frame, size_t offset, size_t bytes, uint8_t* to) {
      memcpy(to, frames[frame].row(0) + offset, bytes);
    };
    return medianOfFrames(stream, frames[0].shape(), int(frames.size()), memoryBytes, read);
  }
  RunningStack stack(stream, operation);
  for (const Image& frame : frames) stack.add(stream.copyToDevice(frame));
  return stream.toHost(stack.finish(frames[0].type()));
}

double combineBySorting(std::vector<double> values, StackOperation operation) {
  std::sort(values.begin(), values.end());
  if (operation == StackOperation::Max) return values.back();
  if (operation == StackOperation::Min) return values.front();
  if (operation == StackOperation::Median)
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
}

/// Noise with many ties in its first row, and for floats of both signs.
Image frameOfStack(const ImageShape& shape, unsigned seed) {
  const Image noise = noiseImage(shape, seed);
  return makeImage(shape, [&](int x, int y, int c) {
    const double value = sampleAt(noise, x, y, c);
    const double white = whiteOf(shape.type);
    return (y == 0 ? std::round(2 * value / white) : value) - (shape.type == SampleType::F32 ? 0.5 : 0);
  });
}

TEST_P(Stacking, AgreesWithSortingInTheBytesOfEveryDevice) {
  for (const SampleType type : kAllSampleTypes) {
    for (const int count : {1, 2, 5, 12}) {
      std::vector<Image> frames(count);
      for (int i = 0; i < count; ++i) frames[i] = frameOfStack({67, 3, 1 + count % 5, type}, i);
      for (const StackOperation operation : kStackOperations) {
        const auto expected = [&](int x, int y, int c) {
          std::vector<double> values(count);
          for (int i = 0; i < count; ++i) values[i] = sampleAt(frames[i], x, y, c);
          const double value = combineBySorting(values, operation);
          return type == SampleType::F32 ? value : std::floor(value + 0.5);
        };
        const Image result = stackedOn(stream(), frames, operation);
        SCOPED_TRACE(testing::Message()
                     << count << " of " << describe(result.shape()) << ' ' << int(operation));
        ASSERT_TRUE(closeTo(result, expected, 1e-7));
        ASSERT_TRUE(
            sameBytes(result, onBaseline([&](Stream& on) { return stackedOn(on, frames, operation, 1); })));
      }
    }
  }
}

TEST_P(Stacking, NanWinsAndInfinityIsANumber) {
  std::vector<Image> frames;
  frames.push_back(imageOf({4, 1, 1, SampleType::F32}, {NAN, 1, 1, INFINITY}));
  frames.push_back(imageOf({4, 1, 1, SampleType::F32}, {2, NAN, 2, 2}));
  frames.push_back(imageOf({4, 1, 1, SampleType::F32}, {3, 3, NAN, 3}));
  const double last[] = {INFINITY, INFINITY, 2, 3};
  for (const StackOperation operation : kStackOperations) {
    const Image expected = imageOf(frames[0].shape(), {NAN, NAN, NAN, last[int(operation)]});
    EXPECT_TRUE(sameBytes(stackedOn(stream(), frames, operation), expected));
  }
}

TEST_P(Stacking, AMeanKeepsItsFractionsAtAGreaterDepth) {
  RunningStack stack(stream(), StackOperation::Mean);
  for (const double level : {0, 0, 0, 1}) stack.add(stream().toDevice(imageOf({2, 1}, {level, 255})));
  EXPECT_EQ(samplesOf(stream().toHost(stack.finish(SampleType::U16))), (std::vector<double>{64, 65535}));
}

}  // namespace
}  // namespace warpix::test
