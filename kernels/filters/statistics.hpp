// The kernels that count and sum the samples of each channel. Gaps, and samples that are not
// finite, are left out.
#pragma once

#include "kernels/common/no_data.hpp"

namespace warpix {

/// How both kernels share out an image, by its shape alone: in bands of rows, and a row's samples in turn to
/// lanes. A lane therefore stays in one channel, and adds its samples in row order.
struct SampleBands {
  static constexpr int kLanes = 192;

  size_t rowSamples;
  int height;
  int bandRows;

  WARPIX_HD explicit SampleBands(const ImageShape& shape)
      : rowSamples(size_t(shape.width) * shape.channels),
        height(shape.height),
        bandRows(int(divideRoundingUp(size_t(1) << 17, rowSamples))) {}

  WARPIX_HD int count() const { return divideRoundingUp(height, bandRows); }
  WARPIX_HD int top(int band) const { return band * bandRows; }
  WARPIX_HD int bottom(int band) const { return minOf(top(band) + bandRows, height); }
};

template <class T>
WARPIX_HD bool isFiniteSample(T sample) {
  return !std::is_same_v<T, float> || std::fabs(float(sample)) < INFINITY;
}

/// It chooses by a mask, since GCC does not vectorise the plain choice.
template <class T>
WARPIX_HD float finiteOr(T sample, float otherwise) {
  const uint32_t mask = 0U - uint32_t(isFiniteSample(sample));
  return bitCast<float>((bitCast<uint32_t>(float(sample)) & mask) | (bitCast<uint32_t>(otherwise) & ~mask));
}

/// What N lanes found. Sums are of the samples' distances from their channel's centre.
template <int N>
struct LaneMoments {
  double sum[N];
  double squares[N];
  float least[N];
  float greatest[N];
  uint32_t count[N];
  uint32_t gaps[N];

  WARPIX_HD void clear(int lane) {
    sum[lane] = squares[lane] = count[lane] = gaps[lane] = 0;
    least[lane] = INFINITY;
    greatest[lane] = -INFINITY;
  }

  template <class T>
  WARPIX_HD void add(int lane, T sample, float centre) {
    const double distance = double(finiteOr(sample, centre)) - centre;
    sum[lane] += distance;
    squares[lane] += distance * distance;
    least[lane] = minOf(least[lane], finiteOr(sample, INFINITY));
    greatest[lane] = maxOf(greatest[lane], finiteOr(sample, -INFINITY));
    count[lane] += uint32_t(isFiniteSample(sample));
  }
};

using BandMoments = LaneMoments<SampleBands::kLanes>;

struct MomentsKernel {
  static constexpr const char* kName = "moments";

  ImageView source;
  float centres[4];
  /// One for each band.
  BandMoments* bands;
};

struct HistogramKernel {
  static constexpr const char* kName = "histogram";
  static constexpr int kBins = 256;

  ImageView source;
  /// For floats, each channel's range, which holds all its finite samples. The last bin includes `high`.
  float low[4];
  float high[4];
  /// kBins for each channel, which the kernel adds to.
  uint64_t* counts;

  /// The index into `counts` of a finite sample.
  template <class T>
  WARPIX_HD int binOf(T sample, int channel) const {
    if constexpr (std::is_same_v<T, float>) {
      const double place = (double(sample) - low[channel]) * kBins / (double(high[channel]) - low[channel]);
      return channel * kBins + int(clampTo(place, 0.0, kBins - 1.0));
    } else {
      return channel * kBins + (sample >> (8 * (sizeof(T) - 1)));
    }
  }
};

void launch(const MomentsKernel& kernel, ThreadPool& threads);
void launch(const MomentsKernel& kernel, CudaStream stream);
void launch(const HistogramKernel& kernel, ThreadPool& threads);
void launch(const HistogramKernel& kernel, CudaStream stream);

}  // namespace warpix
