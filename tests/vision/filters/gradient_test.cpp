#include <random>

#include "core/error.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/filters/derivatives.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Gradient);

/// One page of a seeded volume, or of a seeded image, with its plain derivatives.
struct GradientTrial {
  std::vector<Image> pages;
  int z = 0;
  bool inVolume;
  Spacing spacing = {0.3, 2, 1.7};

  /// Sizes from one pixel up and around the tiles' edges, every pixel type, and each place in a volume.
  explicit GradientTrial(int seed) : inVolume(seed / 12 % 2 == 1) {
    constexpr std::pair<int, int> kSizes[] = {{1, 1},   {1, 5},   {5, 1},    {2, 2},   {3, 67},
                                              {33, 33}, {127, 3}, {128, 17}, {131, 2}, {1026, 2}};
    std::mt19937 random(seed);
    const auto [width, height] = kSizes[random() % std::size(kSizes)];
    pages.resize(inVolume ? 1 + random() % 4 : 1);
    for (Image& page : pages)
      page = noiseImage({width, height, 1 + seed % 4, kAllSampleTypes[seed % 3]}, random());
    z = int(random() % pages.size());
  }

  int axes() const { return inVolume ? 3 : 2; }
  double tolerance() const { return 1.5e-6 * whiteOf(pages[0].type()); }

  double derivative(int x, int y, int channel, int axis) const {
    const int sizes[] = {pages[0].width(), pages[0].height(), int(pages.size())};
    int low[] = {x, y, z};
    int high[] = {x, y, z};
    if (low[axis] > 0) --low[axis];
    if (high[axis] < sizes[axis] - 1) ++high[axis];
    if (low[axis] == high[axis]) return 0;
    return (sampleAt(pages[high[2]], high[0], high[1], channel) -
            sampleAt(pages[low[2]], low[0], low[1], channel)) /
           ((high[axis] - low[axis]) * spacing[axis]);
  }

  Image run(Stream& stream, const std::function<Image(const Slice&)>& filter) const {
    std::vector<Image> copies(pages.size());
    for (size_t i = 0; i < pages.size(); ++i) copies[i] = stream.copyToDevice(pages[i]);
    return stream.toHost(filter({&copies[z], z > 0 ? &copies[z - 1] : nullptr,
                                 z + 1 < int(pages.size()) ? &copies[z + 1] : nullptr, inVolume}));
  }
};

TEST_P(Gradient, MeasuresARampUpToItsEdges) {
  for (const int channels : {1, 3}) {
    const Image ramp =
        stream().toDevice(makeImage({9, 7, channels}, [](int x, int y, int) { return 3 * x + 4 * y; }));
    const Image pairs = gradient(stream(), {&ramp}, {});
    const auto five = [](int, int, int) { return 5; };
    EXPECT_TRUE(closeTo(stream().toHost(fieldLength(stream(), pairs)), five, 0));
    EXPECT_TRUE(closeTo(stream().toHost(gradientMagnitude(stream(), {&ramp}, kUnitSpacing)), five, 0));
    EXPECT_TRUE(closeTo(
        stream().toHost(gradient(stream(), {&ramp}, {})), [](int, int, int c) { return 3 + c; }, 0));
  }
}

TEST_P(Gradient, MatchesPlainDifferences) {
  for (int seed = 0; seed < 72; ++seed) {
    SCOPED_TRACE(seed);
    const GradientTrial trial(seed);
    const bool all = seed < 48;
    const int axis = seed / 3 % trial.axes();
    const GradientOptions options{all ? GradientComponent::All : GradientComponent(1 + axis), trial.spacing,
                                  FilteredChannels::All};
    const auto compute = [&](Stream& on) {
      return trial.run(on, [&](const Slice& slice) { return gradient(on, slice, options); });
    };
    const auto exact = [&](int x, int y, int c) {
      return all ? trial.derivative(x, y, c / trial.axes(), c % trial.axes())
                 : trial.derivative(x, y, c, axis);
    };
    const Image result = compute(stream());
    ASSERT_EQ(result.channels(), trial.pages[0].channels() * (all ? trial.axes() : 1));
    ASSERT_TRUE(closeTo(result, exact, trial.tolerance()));
    ASSERT_TRUE(sameBytes(result, onBaseline(compute)));
  }
}

TEST_P(Gradient, MagnitudeIsTheRootMeanSquareOverColours) {
  for (int seed = 0; seed < 96; ++seed) {
    SCOPED_TRACE(seed);
    const GradientTrial trial(seed);
    const auto compute = [&](Stream& on) {
      return trial.run(on, [&](const Slice& slice) { return gradientMagnitude(on, slice, trial.spacing); });
    };
    const int colours = trial.pages[0].channels() < 3 ? 1 : 3;
    const auto exact = [&](int x, int y, int) {
      double sum = 0;
      for (int i = 0; i < colours * trial.axes(); ++i)
        sum += std::pow(trial.derivative(x, y, i % colours, i / colours), 2);
      return std::sqrt(sum / colours);
    };
    const Image result = compute(stream());
    ASSERT_TRUE(closeTo(result, exact, trial.tolerance()));
    ASSERT_TRUE(sameBytes(result, onBaseline(compute)));
  }
}

TEST_P(Gradient, InnerTilesGiveTheSameBytes) {
  for (int seed = 0; seed < 12; ++seed) {
    const Image image = noiseImage({275, 67, 1 + seed % 4, kAllSampleTypes[seed % 3]}, seed);
    for (const bool length : {false, true}) {
      const auto compute = [&](Stream& on) {
        const Image page = on.copyToDevice(image);
        return on.toHost(length ? gradientMagnitude(on, {&page}, kUnitSpacing)
                                : gradient(on, {&page}, {.channels = FilteredChannels::All}));
      };
      ASSERT_TRUE(sameBytes(compute(stream()), onBaseline(compute)));
    }
  }
}

TEST_P(Gradient, FieldLengthIsThatOfEachPixel) {
  for (int seed = 0; seed < 48; ++seed) {
    const GradientTrial trial(seed);
    const Image& field = trial.pages[0];
    const auto compute = [&](Stream& on) { return on.toHost(fieldLength(on, on.copyToDevice(field))); };
    if (field.channels() == 1 || field.channels() == 4) {
      EXPECT_THROW(compute(stream()), Error);
      continue;
    }
    const auto exact = [&](int x, int y, int) {
      return std::hypot(sampleAt(field, x, y, 0), sampleAt(field, x, y, 1),
                        field.channels() == 3 ? sampleAt(field, x, y, 2) : 0);
    };
    const Image result = compute(stream());
    ASSERT_TRUE(closeTo(result, exact, 3e-7 * whiteOf(field.type())));
    ASSERT_TRUE(sameBytes(result, onBaseline(compute)));
  }
}

TEST_P(Gradient, LengthsHoldOverTheWholeRangeOfFloats) {
  const auto unit = [](int x) { return std::ldexp(1.0, x - 149); };
  const Image field =
      makeImage({275, 1, 2, SampleType::F32}, [&](int x, int, int c) { return (c == 0 ? -3 : 4) * unit(x); });
  const Image lengths = stream().toHost(fieldLength(stream(), stream().copyToDevice(field)));
  EXPECT_TRUE(closeTo(
      lengths, [&](int x, int, int) { return 5 * unit(x); }, 0));
}

TEST_P(Gradient, NanStaysWithinTheStencil) {
  const Image image = stream().toDevice(
      makeImage({40, 1, 1, SampleType::F32}, [](int x, int, int) { return x == 20 ? -NAN : x; }));
  const Image expected =
      makeImage({40, 1, 1, SampleType::F32}, [](int x, int, int) { return std::abs(x - 20) == 1 ? NAN : 1; });
  EXPECT_TRUE(sameBytes(stream().toHost(gradient(stream(), {&image}, {GradientComponent::X})), expected));
}

TEST_P(Gradient, RefusesUnlikePagesAndZOutsideAVolume) {
  const Image page = stream().image({4, 4});
  const Image wider = stream().image({5, 4});
  EXPECT_THROW(gradient(stream(), {&page, &wider, nullptr, true}, {}), Error);
  EXPECT_THROW(gradientMagnitude(stream(), {&page, nullptr, &wider, true}, kUnitSpacing), Error);
  EXPECT_THROW(gradient(stream(), {&page}, {GradientComponent::Z}), Error);
}

}  // namespace
}  // namespace warpix::test
