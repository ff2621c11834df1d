#include "vision/filters/stacking.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/filters/fusion.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Stacking);

constexpr StackOperation kStackOperations[] = {StackOperation::Mean, StackOperation::Max, StackOperation::Min,
                                               StackOperation::Median};

constexpr StackOperation kAllStackOperations[] = {
    StackOperation::Mean,      StackOperation::Max,   StackOperation::Min,     StackOperation::Median,
    StackOperation::SigmaClip, StackOperation::Focus, StackOperation::Exposure};

Image stackedOn(Stream& stream, const std::vector<Image>& frames, StackOperation operation,
                uint64_t memoryBytes = 1 << 20, bool skipEmpty = false) {
  const auto read = [&](int frame, size_t offset, size_t bytes, uint8_t* to) {
    memcpy(to, frames[frame].row(0) + offset, bytes);
  };
  const StoredFrames stored{frames[0].shape(), int(frames.size()), read};
  const SampleType type = frames[0].type();
  if (operation == StackOperation::Median)
    return stream.toHost(medianOfFrames(stream, stored, memoryBytes, skipEmpty));
  if (operation == StackOperation::SigmaClip)
    return stream.toHost(clippedMeanOfFrames(stream, stored, memoryBytes, 3, type));
  if (operation == StackOperation::Exposure) return stream.toHost(fuseExposures(stream, stored, type));
  if (operation == StackOperation::Focus) {
    FocusStack stack(stream);
    for (const Image& frame : frames) stack.add(stream.copyToDevice(frame));
    return stream.toHost(stack.finish());
  }
  RunningStack stack(stream, operation, skipEmpty);
  for (const Image& frame : frames) stack.add(stream.copyToDevice(frame));
  return stream.toHost(stack.finish(type));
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

TEST_P(Stacking, SigmaClipDropsOutliersAndAveragesTheRest) {
  // By column: one outlier, two, none among ties, one beside ties, and none in a wide spread.
  const std::vector<double> rows[] = {{100, 250, 7, 7, 0},
                                      {104, 100, 7, 7, 50},
                                      {250, 102, 7, 11, 100},
                                      {98, 0, 9, 7, 150},
                                      {110, 110, 10, 7, 250}};
  std::vector<Image> frames;
  for (const std::vector<double>& row : rows) frames.push_back(imageOf({5, 1}, row));
  EXPECT_EQ(samplesOf(stackedOn(stream(), frames, StackOperation::SigmaClip)),
            (std::vector<double>{103, 104, 8, 7, 110}));
}

TEST_P(Stacking, EveryOperationKeepsAnImageThatIsStackedWithItself) {
  for (const ImageShape& shape : {ImageShape{1, 1, 3}, {2, 7, 1}, {9, 1, 5}, {70, 33, 3, SampleType::U16}}) {
    std::vector<Image> frames(3);
    for (Image& frame : frames) frame = noiseImage(shape, 1);
    for (const StackOperation operation : kAllStackOperations)
      EXPECT_TRUE(sameBytes(stackedOn(stream(), frames, operation), frames[0])) << int(operation);
  }
}

TEST_P(Stacking, WhatIsEmptyInOneFrameComesFromTheOthers) {
  ImageShape marked{45, 20, 3};
  marked.setNoData(7);
  for (const ImageShape& shape :
       {marked, {45, 20, 2}, {45, 20, 4, SampleType::U16}, {45, 20, 1, SampleType::F32}}) {
    const double white = whiteOf(shape.type);
    const double empty = shape.hasNoData ? 7 : shape.hasAlpha() ? 0 : NAN;
    // Each has a border of its own, and all lack the first row.
    const auto frameWithout = [&](int from, int to) {
      return makeImage(shape, [&](int x, int y, int c) {
        return y == 0 || (x >= from && x < to) ? empty : c == shape.colourChannels() ? white : white * 0.2;
      });
    };
    std::vector<Image> frames;
    for (const int from : {0, 11, 38}) frames.push_back(frameWithout(from, from + 13));
    const Image expected = frameWithout(0, 0);
    for (const StackOperation operation : kAllStackOperations) {
      const Image result = stackedOn(stream(), frames, operation, 1 << 20, true);
      EXPECT_THAT(samplesOf(result),
                  testing::Pointwise(testing::NanSensitiveDoubleNear(1e-6), samplesOf(expected)))
          << describe(shape) << ' ' << int(operation);
    }
  }
}

TEST_P(Stacking, SkippingGivesTheSameBytesOnEveryDevice) {
  for (const SampleType type : kAllSampleTypes) {
    for (const int channels : {1, 2, 3, 4, 5}) {
      const ImageShape shape{67 + channels, 21, channels, type,
                             channels == 5 ? ChannelKind::Numbers : ChannelKind::Colour};
      std::vector<Image> frames(2 + channels);
      for (int i = 0; i < int(frames.size()); ++i) {
        const Image noise = noiseImage(shape, i);
        frames[i] = makeImage(shape, [&](int x, int y, int c) {
          const bool hole = c == channels - 1 && (x + y < 5 * i + 3 || (x * 7 + y * 3 + i) % 23 == 0);
          return !hole ? sampleAt(noise, x, y, c) : type == SampleType::F32 ? NAN : 0;
        });
      }
      for (const StackOperation operation : kAllStackOperations) {
        ASSERT_TRUE(
            sameBytes(stackedOn(stream(), frames, operation, 1 << 20, true),
                      onBaseline([&](Stream& on) { return stackedOn(on, frames, operation, 1, true); })))
            << describe(shape) << ' ' << int(operation);
      }
    }
  }
}

}  // namespace
}  // namespace warpix::test
