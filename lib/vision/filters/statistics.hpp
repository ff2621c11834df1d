// The range, mean, spread and histogram of each channel.
#pragma once

#include <array>
#include <vector>

#include "device/stream.hpp"

namespace warpix {

/// Of the finite samples of one channel that are no gaps. If there are none, only the counts have a meaning.
struct ChannelStatistics {
  uint64_t count = 0;
  uint64_t nonFinite = 0;
  uint64_t gaps = 0;
  float least = INFINITY;
  float greatest = -INFINITY;
  double mean = 0;
  /// The sum of the squared distances from the mean.
  double scatter = 0;

  /// Of the population: it divides by `count`.
  double standardDeviation() const { return std::sqrt(scatter / double(count)); }

  /// Takes in the same channel of another page.
  void merge(const ChannelStatistics& other);
};

std::vector<ChannelStatistics> measureChannels(Stream& stream, const Image& image);

using Histogram = std::array<uint64_t, 256>;

/// Bins of equal width: over the type's range, or for floats from `least` to `greatest` of each of `ranges`,
/// which integer images do not need. If those two are equal, the first bin takes all.
std::vector<Histogram> histogramsOf(Stream& stream, const Image& image,
                                    const std::vector<ChannelStatistics>& ranges = {});

}  // namespace warpix
