// Making and inspecting host images in tests.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/image.hpp"

namespace warpix::test {

constexpr SampleType kAllSampleTypes[] = {SampleType::U8, SampleType::U16, SampleType::F32};

/// Each sample is `value(x, y, channel)`.
Image makeImage(const ImageShape& shape, const std::function<double(int, int, int)>& value);

/// From samples in row order.
Image imageOf(const ImageShape& shape, const std::vector<double>& samples);

/// Seeded, uniform from black to white.
Image noiseImage(const ImageShape& shape, unsigned seed);

double sampleAt(const Image& image, int x, int y, int channel = 0);

/// In row order.
std::vector<double> samplesOf(const Image& image);

/// The same shape and the same bits. A failure names the first sample that differs.
testing::AssertionResult sameBytes(const Image& actual, const Image& expected);

/// Each sample is within `tolerance` of `expected(x, y, channel)`.
testing::AssertionResult closeTo(const Image& actual, const std::function<double(int, int, int)>& expected,
                                 double tolerance);

}  // namespace warpix::test
