// What channels and samples mean to the operations: bands, wide labels, gaps and colours.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/filters/derivative_operations.hpp"
#include "vision/filters/stacking.hpp"
#include "vision/filters/statistics.hpp"
#include "vision/geometry/resize_operation.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;

WARPIX_DEVICE_SUITE(Meanings);

/// Also checks that the plan told the truth.
Image operated(Stream& stream, const Operation& operation, const Image& image) {
  const Plan plan = operation.plan({image.shape()});
  Image result = stream.toHost(operation.apply(stream, stream.copyToDevice(image), plan));
  EXPECT_TRUE(result.shape() == plan.shape) << describe(result.shape()) << ", not " << describe(plan.shape);
  return result;
}

ImageShape markedWith(float noData, ImageShape shape) {
  shape.setNoData(noData);
  return shape;
}

/// Equal samples, with NaN equal to itself.
auto holdsSamples(const std::vector<double>& samples) {
  return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-4), samples);
}

std::vector<std::unique_ptr<Operation>> blendingOperations() {
  std::vector<std::unique_ptr<Operation>> all;
  const Matrix3 turn = Matrix3::shift(1, 3) * Matrix3::rotation(11) * Matrix3::scale(0.6, 0.7);
  for (const Interpolation taps : {Interpolation::Nearest, Interpolation::Linear, Interpolation::Cubic}) {
    for (const bool antialias : {false, true})
      all.push_back(std::make_unique<Warp>(
          WarpOptions{.sampling = {.interpolation = taps, .antialias = antialias}, .matrix = turn}));
  }
  for (const ResizeFilter filter : {ResizeFilter::Nearest, ResizeFilter::Linear, ResizeFilter::Lanczos})
    all.push_back(std::make_unique<Resize>(ResizeOptions{.size = {13, 25}, .filter = filter}));
  all.push_back(std::make_unique<warpix::Convolve>(Convolution::gaussian(1), Border::Reflect));
  return all;
}

TEST_P(Meanings, EachBandIsTreatedAsItWouldBeAlone) {
  auto operations = blendingOperations();
  operations.push_back(std::make_unique<warpix::Convert>(Conversion{SampleType::U16}));
  for (const auto& [bands, type] :
       {std::pair(2, SampleType::F32), {4, SampleType::U8}, {8, SampleType::U16}}) {
    const Image image = noiseImage({21, 17, bands, type, ChannelKind::Numbers}, bands);
    for (const auto& operation : operations) {
      const Image all = operated(stream(), *operation, image);
      for (int c = 0; c < bands; ++c) {
        const Image band =
            makeImage({21, 17, 1, type}, [&](int x, int y, int) { return sampleAt(image, x, y, c); });
        const auto together = [&](int x, int y, int) { return sampleAt(all, x, y, c); };
        ASSERT_TRUE(closeTo(operated(stream(), *operation, band), together, 0)) << c << " of " << bands;
      }
    }
  }
}

TEST_P(Meanings, TheMostBandsHaveTheirOwnFillsAndStatistics) {
  const Image image =
      makeImage({2, 1, kMaxBands, SampleType::U8, ChannelKind::Numbers}, [](int, int, int c) { return c; });
  WarpOptions options{.matrix = Matrix3::shift(1, 0)};
  for (int c = 0; c < kMaxBands; ++c) options.fill.values.push_back(255 - c);
  const Image moved = operated(stream(), Warp(options), image);
  EXPECT_TRUE(closeTo(
      moved, [](int x, int, int c) { return x == 0 ? 255 - c : c; }, 0));
  const auto channels = measureChannels(stream(), stream().copyToDevice(moved));
  for (int c = 0; c < kMaxBands; ++c) ASSERT_EQ(channels.at(c).least, std::min(c, 255 - c));
}

TEST_P(Meanings, WideLabelsAreCopiedAndTakeAnyFillOfTheirType) {
  const int64_t ids[] = {INT64_MAX, 16777217, -1, 600000009};
  ImageShape shape{2, 1, 8, SampleType::U16, ChannelKind::Labels};
  shape.labelType = LabelType::I64;
  Image labels(shape);
  std::memcpy(labels.row(0), ids, sizeof ids);
  const auto idsOf = [](const Image& image) {
    return std::vector(image.row<int64_t>(0), image.row<int64_t>(0) + 2 * image.width());
  };
  const Warp shift({.fill = parseColour("-9007199254740993,7").value(), .matrix = Matrix3::shift(1.2, 0)});
  EXPECT_THAT(idsOf(operated(stream(), shift, labels)), ElementsAre(-9007199254740993, 7, ids[0], ids[1]));
  EXPECT_THAT(idsOf(operated(stream(), Resize({.size = {3, 1}}), labels)),
              ElementsAre(ids[0], ids[1], ids[2], ids[3], ids[2], ids[3]));
  EXPECT_EQ(describe(shape), "2x1 int64 2-channel labels");
  for (const char* fill : {"9223372036854775808", "0.5", "white", "transparent"})
    EXPECT_THROW(Warp({.fill = parseColour(fill).value()}).plan({shape}), Error) << fill;
  EXPECT_THROW(warpix::Convert({SampleType::U8}).plan({shape}), Error);
  EXPECT_THROW(warpix::Convolve(Convolution::box(3), Border::Wrap).plan({shape}), Error);
}

TEST_P(Meanings, GapsTakeNoWeightAndKeepTheirArea) {
  for (const auto& [noData, type] : {std::pair(-9999.0F, SampleType::F32),
                                     {NAN, SampleType::F32},
                                     {-INFINITY, SampleType::F32},
                                     {65535.0F, SampleType::U16}}) {
    const float gap = noData;
    const Image heights =
        makeImage(markedWith(gap, {24, 20, 1, type}), [&](int x, int, int) { return x < 9 ? gap : 100; });
    const Image valid = makeImage({24, 20, 1, SampleType::F32}, [](int x, int, int) { return x >= 9; });
    for (const auto& operation : blendingOperations()) {
      const Image result = operated(stream(), *operation, heights);
      EXPECT_TRUE(
          sameBytes(result, onBaseline([&](Stream& on) { return operated(on, *operation, heights); })));
      std::vector<double> expected = samplesOf(operated(stream(), *operation, valid));
      for (double& sample : expected) sample = sample >= 0.4999 ? 100 : gap;
      EXPECT_THAT(samplesOf(result), holdsSamples(expected));
    }
  }
}

TEST_P(Meanings, AFilterGoesAroundGapsOrMakesMore) {
  const Image row = imageOf(markedWith(-1, {6, 1, 1, SampleType::F32}), {10, 20, -1, 40, 50, 70});
  const auto filtered = [&](const std::vector<double>& weights) {
    return samplesOf(operated(stream(), warpix::Convolve({weights, 3}, Border::Replicate), row));
  };
  EXPECT_THAT(filtered({1, 1, 1}), holdsSamples({40, 45, -1, 135, 160, 190}));
  EXPECT_THAT(filtered({-1, 0, 1}), holdsSamples({10, -1, -1, -1, 30, 20}));
  const Image slopes = operated(stream(), Derivative(GradientOptions{GradientComponent::X}), row);
  EXPECT_THAT(samplesOf(slopes), holdsSamples({10, NAN, 10, NAN, 15, 20}));
  EXPECT_TRUE(std::isnan(slopes.shape().noData()));
}

TEST_P(Meanings, NoResultBecomesAGapByAccident) {
  const Resize halve({.size = {1, 1}});
  EXPECT_THAT(samplesOf(operated(stream(), halve, imageOf(markedWith(100, {2, 1}), {90, 110}))),
              ElementsAre(99));
  const Image floats = imageOf(markedWith(0, {2, 1, 1, SampleType::F32}), {-1, 1});
  EXPECT_THAT(samplesOf(operated(stream(), halve, floats)), ElementsAre(testing::Gt(0)));

  const Image heights = imageOf(markedWith(-9999, {3, 1, 1, SampleType::F32}), {-9999, 0, 1});
  const warpix::Convert narrow({SampleType::U8});
  const Image bytes = operated(stream(), narrow, heights);
  EXPECT_THAT(samplesOf(bytes), ElementsAre(0, 1, 255));
  EXPECT_TRUE(bytes.shape() == markedWith(0, {3, 1}));
  EXPECT_EQ(narrow.plan({heights.shape()}).warnings.size(), 1U);
}

TEST_P(Meanings, StacksAndStatisticsLeaveGapsOut) {
  for (const auto& [noData, type] :
       {std::pair(7.0F, SampleType::U8), {7.0F, SampleType::U16}, {NAN, SampleType::F32}}) {
    const double gap = noData;
    const ImageShape shape = markedWith(noData, {4, 1, 1, type});
    const std::vector<double> rows[] = {{gap, gap, 2, 1}, {gap, 20, gap, 2}, {gap, gap, 10, 9}};
    std::vector<Image> frames;
    for (const std::vector<double>& row : rows) frames.push_back(imageOf(shape, row));
    const auto stacked = [&](StackOperation operation) {
      RunningStack stack(stream(), operation);
      for (const Image& frame : frames) stack.add(stream().copyToDevice(frame));
      return samplesOf(stream().toHost(stack.finish(shape.type)));
    };
    EXPECT_THAT(stacked(StackOperation::Mean), holdsSamples({gap, 20, 6, 4}));
    EXPECT_THAT(stacked(StackOperation::Max), holdsSamples({gap, 20, 10, 9}));
    EXPECT_THAT(stacked(StackOperation::Min), holdsSamples({gap, 20, 2, 1}));
    const auto read = [&](int frame, size_t offset, size_t bytes, uint8_t* to) {
      std::memcpy(to, frames[frame].row(0) + offset, bytes);
    };
    EXPECT_THAT(samplesOf(stream().toHost(medianOfFrames(stream(), {shape, 3, read}, 1 << 20))),
                holdsSamples({gap, 20, 6, 2}));

    const Image last = stream().copyToDevice(frames[2]);
    const std::vector<ChannelStatistics> found = measureChannels(stream(), last);
    EXPECT_EQ(std::tuple(found[0].mean, found[0].count, found[0].gaps, found[0].nonFinite),
              std::tuple(9.5, 2U, 2U, 0U));
    uint64_t counted = 0;
    for (const Histogram& bins : histogramsOf(stream(), last, found)) {
      for (const uint64_t count : bins) counted += count;
    }
    EXPECT_EQ(counted, 2U);
  }
}

TEST_P(Meanings, ChannelsConvertInOneMixedBatch) {
  const std::vector<double> pixels[] = {{50}, {50, 255}, {255, 0, 0}, {255, 0, 0, 255}};
  std::vector<Image> images;
  for (const std::vector<double>& pixel : pixels)
    images.push_back(stream().copyToDevice(imageOf({1, 1, int(pixel.size())}, pixel)));
  const auto converted = [&](Channels channels) {
    const warpix::Convert convert({.channels = channels});
    std::vector<Plan> plans(images.size());
    std::vector<BatchItem> batch(images.size());
    for (size_t i = 0; i < images.size(); ++i)
      batch[i] = {&images[i], &(plans[i] = convert.plan({images[i].shape()}))};
    std::vector<double> samples;
    for (Image& result : convert.run(stream(), batch))
      std::ranges::copy(samplesOf(stream().toHost(std::move(result))), std::back_inserter(samples));
    return samples;
  };
  EXPECT_THAT(converted(Channels::Grey), ElementsAre(50, 50, 76, 76));
  EXPECT_THAT(converted(Channels::Rgb), holdsSamples({50, 50, 50, 50, 50, 50, 255, 0, 0, 255, 0, 0}));
  EXPECT_THAT(converted(Channels::Rgba),
              holdsSamples({50, 50, 50, 255, 50, 50, 50, 255, 255, 0, 0, 255, 255, 0, 0, 255}));
  images.push_back(stream().copyToDevice(imageOf({1, 2, 2}, {9, 255, 9, 254})));
  EXPECT_THROW(converted(Channels::Rgb), Error);
  EXPECT_FALSE(warpix::Convert({.channels = Channels::Rgb}).plan({{1, 1, 3}}).changesPixels);
}

TEST_P(Meanings, GapsSurviveLumaAndBecomeTransparent) {
  const Image image = imageOf(markedWith(9, {3, 1, 3}), {9, 9, 9, 255, 0, 0, 9, 0, 200});
  EXPECT_THAT(samplesOf(operated(stream(), warpix::Convert({.channels = Channels::Grey}), image)),
              ElementsAre(9, 76, 9));
  const Warp pad({.fill = parseColour("transparent").value(), .matrix = Matrix3::shift(1, 0)});
  EXPECT_THAT(samplesOf(operated(stream(), pad, image)),
              holdsSamples({0, 0, 0, 0, 9, 9, 9, 0, 255, 0, 0, 255}));
}

}  // namespace
}  // namespace warpix::test
