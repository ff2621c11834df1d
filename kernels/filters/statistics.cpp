#include "kernels/filters/statistics.hpp"

#include <mutex>

#include "core/thread_pool.hpp"

namespace warpix {
namespace {

constexpr int kBandLanes = SampleBands::kLanes;

/// The compiler vectorises the loop over the lanes.
template <class T, bool kGaps>
BandMoments momentsOfBand(const MomentsKernel& kernel, const SampleBands& bands, int band) {
  const NoData noData = NoData::of(kernel.source.shape);
  BandMoments moments;
  float centres[kBandLanes];
  for (int lane = 0; lane < kBandLanes; ++lane) {
    moments.clear(lane);
    centres[lane] = kernel.centres[lane % kernel.source.shape.channels];
  }
  for (int y = bands.top(band); y < bands.bottom(band); ++y) {
    for (size_t first = 0; first < bands.rowSamples; first += kBandLanes) {
      const T* samples = kernel.source.row<T>(y) + first;
      const auto lanes = int(minOf<size_t>(kBandLanes, bands.rowSamples - first));
      for (int lane = 0; lane < lanes; ++lane) {
        if (kGaps && noData.marks(samples[lane])) {
          ++moments.gaps[lane];
        } else {
          moments.add(lane, samples[lane], centres[lane]);
        }
      }
    }
  }
  return moments;
}

/// Neighbouring pixels count into tables of their own, since equal ones would wait for each other.
constexpr int kHistogramCopies = 4;
using BandCounts = uint32_t[kHistogramCopies][4 * HistogramKernel::kBins];

template <class T, int C, bool kGaps>
void countRow(const HistogramKernel& kernel, const T* samples, BandCounts& counts) {
  const int width = kernel.source.shape.width;
  const NoData noData = NoData::of(kernel.source.shape);
  for (int x = 0; x < width; ++x, samples += C) {
    for (int c = 0; c < C; ++c) {
      if (isFiniteSample(samples[c]) && !(kGaps && noData.marks(samples[c])))
        ++counts[x % kHistogramCopies][kernel.binOf(samples[c], c)];
    }
  }
}

}  // namespace

void launch(const MomentsKernel& kernel, ThreadPool& threads) {
  const SampleBands bands(kernel.source.shape);
  threads.forEach(bands.count(), [&](size_t band) {
    kernel.bands[band] = withSampleType(kernel.source.shape.type, [&]<class T>(T) {
      const auto measure =
          mayHaveGaps(kernel.source.shape) ? momentsOfBand<T, true> : momentsOfBand<T, false>;
      return measure(kernel, bands, int(band));
    });
  });
}

void launch(const HistogramKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.source.shape;
  std::mutex mutex;
  threads.forRowBands(shape, [&](int begin, int end) {
    BandCounts counts = {};
    withPixelType(shape, [&]<class T, class Channels>(T, Channels) {
      const auto count =
          mayHaveGaps(shape) ? countRow<T, Channels::value, true> : countRow<T, Channels::value, false>;
      for (int y = begin; y < end; ++y) count(kernel, kernel.source.row<T>(y), counts);
    });
    const std::lock_guard lock(mutex);
    for (const auto& copy : counts) {
      for (int bin = 0; bin < shape.channels * HistogramKernel::kBins; ++bin) kernel.counts[bin] += copy[bin];
    }
  });
}

}  // namespace warpix
