#include "vision/filters/statistics.hpp"

#include <algorithm>

#include "kernels/filters/statistics.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

/// For 8-bit samples, whose histogram loses nothing.
ChannelStatistics statisticsOfLevels(const Histogram& histogram, uint64_t pixels) {
  ChannelStatistics found;
  uint64_t sum = 0;
  for (size_t level = 0; level < histogram.size(); ++level) {
    if (histogram[level] == 0) continue;
    found.count += histogram[level];
    found.least = std::min(found.least, float(level));
    found.greatest = float(level);
    sum += histogram[level] * level;
  }
  found.gaps = pixels - found.count;
  if (found.count == 0) return found;
  found.mean = double(sum) / double(found.count);
  for (size_t level = 0; level < histogram.size(); ++level)
    found.scatter += double(histogram[level]) * (double(level) - found.mean) * (double(level) - found.mean);
  return found;
}

/// Sums distances from the means of `guess`. The nearer those are, the less the scatter loses to rounding.
std::vector<ChannelStatistics> measureAround(Stream& stream, const Image& image,
                                             const std::vector<ChannelStatistics>& guess) {
  const int bandCount = SampleBands(image.shape()).count();
  const Buffer onDevice = stream.array<BandMoments>(bandCount);
  MomentsKernel kernel{image.view(), {}, onDevice.data<BandMoments>()};
  for (int c = 0; c < image.channels(); ++c) kernel.centres[c] = float(guess[c].mean);
  stream.run(kernel);
  const std::vector<BandMoments> bands = stream.download(kernel.bands, bandCount);

  std::vector<ChannelStatistics> channels(image.channels());
  for (int c = 0; c < image.channels(); ++c) {
    ChannelStatistics& found = channels[c];
    double sum = 0;
    double squares = 0;
    for (const BandMoments& band : bands) {
      for (int lane = c; lane < SampleBands::kLanes; lane += image.channels()) {
        sum += band.sum[lane];
        squares += band.squares[lane];
        found.count += band.count[lane];
        found.gaps += band.gaps[lane];
        // Adding 0 makes the two zeros one.
        found.least = std::min(found.least, band.least[lane] + 0.0F);
        found.greatest = std::max(found.greatest, band.greatest[lane] + 0.0F);
      }
    }
    found.nonFinite = image.shape().pixels() - found.count - found.gaps;
    if (found.count == 0) continue;
    found.mean = kernel.centres[c] + sum / double(found.count);
    found.scatter = std::max(0.0, squares - sum * sum / double(found.count));
  }
  return channels;
}

}  // namespace

void ChannelStatistics::merge(const ChannelStatistics& other) {
  nonFinite += other.nonFinite;
  gaps += other.gaps;
  if (other.count == 0) return;
  const double share = double(other.count) / double(count + other.count);
  const double distance = other.mean - mean;
  scatter += other.scatter + distance * distance * share * double(count);
  mean += distance * share;
  count += other.count;
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
}

std::vector<ChannelStatistics> measureChannels(Stream& stream, const Image& image) {
  refuseWideLabels(image.shape());
  std::vector<ChannelStatistics> channels(image.channels());
  if (image.channels() > 4) {
    forChannelGroups(stream, image, [&](const Image& group, int first) {
      std::ranges::copy(measureChannels(stream, group), channels.begin() + first);
    });
    return channels;
  }
  if (image.type() != SampleType::U8)
    return measureAround(stream, image, measureAround(stream, image, channels));
  const std::vector<Histogram> histograms = histogramsOf(stream, image);
  for (int c = 0; c < image.channels(); ++c)
    channels[c] = statisticsOfLevels(histograms[c], image.shape().pixels());
  return channels;
}

std::vector<Histogram> histogramsOf(Stream& stream, const Image& image,
                                    const std::vector<ChannelStatistics>& ranges) {
  static_assert(Histogram().size() == HistogramKernel::kBins);
  if (image.channels() > 4) {
    std::vector<Histogram> histograms(image.channels());
    forChannelGroups(stream, image, [&](const Image& group, int first) {
      const auto own = ranges.begin() + std::min<ptrdiff_t>(first, std::ssize(ranges));
      std::ranges::copy(histogramsOf(stream, group, {own, ranges.end()}), histograms.begin() + first);
    });
    return histograms;
  }
  const Buffer counts = stream.array<Histogram>(image.channels());
  stream.zero(counts.data(), counts.size());
  HistogramKernel kernel{image.view(), {}, {}, counts.data<uint64_t>()};
  for (int c = 0; c < image.channels() && image.type() == SampleType::F32; ++c) {
    kernel.low[c] = ranges.at(c).least;
    kernel.high[c] = ranges.at(c).greatest;
  }
  stream.run(kernel);
  return stream.download(counts.data<Histogram>(), image.channels());
}

}  // namespace warpix
