#include "vision/pixels/levels.hpp"

#include <array>
#include <cfloat>
#include <numeric>

#include "device/batch.hpp"

namespace warpix {
namespace {

uint64_t totalOf(const std::vector<uint64_t>& counts) { return std::reduce(counts.begin(), counts.end()); }

/// A sample by its place in the sorted image.
struct RankedSample {
  uint64_t rank = 0;
  double value = NAN;

  /// Gives the bin that holds it, and leaves its rank within that.
  int narrow(const std::vector<uint64_t>& counts) {
    int bin = 0;
    for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
    return bin;
  }
};

/// It lies between two samples.
struct Percentile {
  std::array<RankedSample, 2> samples;
  double fraction = 0;

  double value() const { return samples[0].value + (samples[1].value - samples[0].value) * fraction; }
};

Percentile placePercentile(double percent, uint64_t total) {
  const double place = percent / 100 * double(total - 1);
  const auto below = uint64_t(place);
  return {{{{below}, {std::min(below + 1, total - 1)}}}, place - double(below)};
}

int otsuBin(const std::vector<uint64_t>& counts) {
  const auto total = double(totalOf(counts));
  double sum = 0;
  for (size_t bin = 0; bin < counts.size(); ++bin) sum += double(bin) * double(counts[bin]);
  double below = 0, sumBelow = 0, greatest = 0;
  int best = 0;
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    below += double(counts[bin]);
    sumBelow += double(bin) * double(counts[bin]);
    // As in OpenCV, a class is more than a ten-millionth of the pixels.
    if (counts[bin] == 0 || std::min(below, total - below) < FLT_EPSILON * total) continue;
    const double distance = sumBelow / below - (sum - sumBelow) / (total - below);
    const double variance = below * (total - below) * distance * distance;
    if (variance <= greatest) continue;
    greatest = variance;
    best = int(bin);
  }
  return best;
}

}  // namespace

LevelCountKernel countingOf(const Image& image, Interval floats) {
  const int bins = image.type() == SampleType::U8 ? 256 : LevelCountKernel::kMostBins;
  return {.source = image.view(),
          .bins = bins,
          .low = float(floats.low),
          .scale = float(bins / (floats.high - floats.low))};
}

std::vector<std::vector<uint64_t>> countLevels(Stream& stream, std::vector<LevelCountKernel> kernels) {
  if (kernels.empty()) return {};
  size_t size = 0;
  for (const LevelCountKernel& kernel : kernels) size += kernel.size();
  const Buffer buffer = stream.array<uint64_t>(size);
  stream.zero(buffer.data(), buffer.size());
  auto* next = buffer.data<uint64_t>();
  for (LevelCountKernel& kernel : kernels) kernel.counts = std::exchange(next, next + kernel.size());
  runBatch(stream, kernels);
  const std::vector<uint64_t> all = stream.download(buffer.data<uint64_t>(), size);
  std::vector<std::vector<uint64_t>> counts;
  counts.reserve(kernels.size());
  for (const LevelCountKernel& kernel : kernels) {
    const auto first = all.begin() + (kernel.counts - buffer.data<uint64_t>());
    counts.emplace_back(first, first + kernel.size());
  }
  return counts;
}

uint64_t countingBytes(SampleType type) {
  // Up to four rows of bins, in three copies.
  return 12 * sizeof(uint64_t) * (type == SampleType::U8 ? 256 : LevelCountKernel::kMostBins);
}

std::vector<Interval> percentilesOf(Stream& stream, std::span<const Image* const> images, Interval percents) {
  std::vector<LevelCountKernel> coarse;
  for (const Image* image : images)
    coarse.emplace_back(countingOf(*image)).bin = LevelCountKernel::Bin::HighBits;
  const std::vector<std::vector<uint64_t>> coarseCounts = countLevels(stream, coarse);

  // A float's second half is counted among those that share its first.
  std::vector<std::array<Percentile, 2>> ends(images.size());
  std::vector<LevelCountKernel> fine;
  std::vector<std::pair<RankedSample*, size_t>> floats;
  for (size_t i = 0; i < images.size(); ++i) {
    const uint64_t total = totalOf(coarseCounts[i]);
    if (total == 0) continue;
    ends[i] = {placePercentile(percents.low, total), placePercentile(percents.high, total)};
    for (Percentile& end : ends[i]) {
      for (RankedSample& sample : end.samples) {
        const int bin = sample.narrow(coarseCounts[i]);
        sample.value = bin;
        if (images[i]->type() != SampleType::F32) continue;
        if (&sample == end.samples.data() || fine.back().highBits != bin)
          fine.push_back(
              {.source = images[i]->view(), .bin = LevelCountKernel::Bin::LowBits, .highBits = bin});
        floats.emplace_back(&sample, fine.size() - 1);
      }
    }
  }
  const std::vector<std::vector<uint64_t>> fineCounts = countLevels(stream, fine);
  for (const auto& [sample, place] : floats) {
    constexpr int kBins = LevelCountKernel::kMostBins;
    const int32_t bits = (fine[place].highBits - kBins / 2) * kBins + sample->narrow(fineCounts[place]);
    sample->value = bitCast<float>(orderedBits(bits));
  }
  std::vector<Interval> intervals;
  intervals.reserve(ends.size());
  for (const auto& [low, high] : ends) intervals.push_back({low.value(), high.value()});
  return intervals;
}

std::vector<float> otsuThresholds(Stream& stream, std::span<const Image* const> images) {
  constexpr int kFloatBins = 256;
  const std::vector<const Image*> floats = [&] {
    std::vector<const Image*> found(images.begin(), images.end());
    std::erase_if(found, [](const Image* image) { return image->type() != SampleType::F32; });
    return found;
  }();
  const std::vector<AutomaticRange> ranges = AutomaticRange::ofEach(stream, floats);
  std::vector<LevelCountKernel> kernels;
  for (auto range = ranges.begin(); const Image* image : images) {
    LevelCountKernel& kernel = kernels.emplace_back(countingOf(*image));
    if (image->type() != SampleType::F32) continue;
    const auto [low, high] = range++->interval();
    kernel = {.source = image->view(),
              .bins = kFloatBins,
              .low = float(low),
              .scale = float(kFloatBins / (high - low))};
  }
  std::vector<float> thresholds;
  for (const std::vector<uint64_t>& counts : countLevels(stream, kernels)) {
    const LevelCountKernel& kernel = kernels[thresholds.size()];
    const float bin = totalOf(counts) == 0 ? NAN : float(otsuBin(counts));
    thresholds.push_back(
        kernel.source.shape.type == SampleType::F32 ? kernel.low + (bin + 0.5F) / kernel.scale : bin);
  }
  return thresholds;
}

}  // namespace warpix
