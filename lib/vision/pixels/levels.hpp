// Figures of whole images that come from counting their samples. Gaps, transparent pixels and samples that
// are not finite are left out. A batch waits for its device once, or for floats twice.
#pragma once

#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/pixels/level_counts.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {

/// A bin for each level of an integer image. Floats get 65,536 between the ends of `floats`.
LevelCountKernel countingOf(const Image& image, Interval floats = {0, 1});

/// The counts of each kernel.
std::vector<std::vector<uint64_t>> countLevels(Stream& stream, std::vector<LevelCountKernel> kernels);

/// The memory that these take for an image, on the host and the device together.
uint64_t countingBytes(SampleType type);

/// Two percentiles of each image's colour samples, exact and as numpy.percentile defines them. NaN if it has
/// none.
std::vector<Interval> percentilesOf(Stream& stream, std::span<const Image* const> images, Interval percents);

/// Of grey images: the level that parts two classes with the greatest variance between them (Otsu
/// 1979). For floats it is the centre of one of 256 bins over their range. NaN if no pixel counts.
std::vector<float> otsuThresholds(Stream& stream, std::span<const Image* const> images);

}  // namespace warpix
