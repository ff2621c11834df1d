// The mean of the samples that lie near their median, for each column of a table with a row per frame.
#pragma once

#include "kernels/filters/stack.hpp"

namespace warpix {

/// Keeps the samples within `sigmas` standard deviations of the median. The deviation comes from the median
/// absolute one, since an outlier among few frames would inflate the plain one enough to stay. Where none is
/// kept, as with a negative `sigmas`, the result is the median. Alpha becomes the greatest.
struct SigmaClipKernel {
  static constexpr const char* kName = "stack sigma-clip";

  /// One channel. Each row is a frame's storage from sample `offset` on, which starts a pixel.
  ImageView frames;
  size_t offset;
  /// In a frame's storage.
  size_t samplesPerRow;
  Empties empties;
  float sigmas;
  /// All of the result, at any depth.
  ImageView target;
  /// For a GPU: two floats for each sample of `frames`.
  float* scratch;
};

void launch(const SigmaClipKernel& kernel, ThreadPool& threads);
void launch(const SigmaClipKernel& kernel, CudaStream stream);

/// N neighbouring columns of floats.
template <int N>
struct SampleColumns {
  float* data;
  size_t pitch;

  WARPIX_HD float* operator[](int row) const { return data + row * pitch; }

  /// Batcher's merge exchange (Knuth, TAOCP 5.2.2 M), whose steps are the same for all columns.
  WARPIX_HD void sort(int rows) const {
    int top = 1;
    while (2 * top < rows) top *= 2;
    for (int p = top; p > 0; p /= 2) {
      for (int q = top, r = 0, distance = p; q >= p; distance = q - p, q /= 2, r = p) {
        for (int row = 0; row + distance < rows; ++row) {
          if ((row & p) == r) order((*this)[row], (*this)[row + distance]);
        }
      }
    }
  }

  /// Of the first `rows` values in a sorted column, the sum of the middle two, which may be one.
  WARPIX_HD double twiceMedian(int column, int rows) const {
    return double((*this)[maxOf(rows - 1, 0) / 2][column]) + (*this)[rows / 2][column];
  }

  static WARPIX_HD void order(float* __restrict__ low, float* __restrict__ high) {
    WARPIX_NO_UNROLL
    for (int i = 0; i < N; ++i) {
      const float a = low[i];
      const float b = high[i];
      low[i] = minOf(a, b);
      high[i] = maxOf(a, b);
    }
  }
};

/// Stores the mean of `count` samples for a column of the frames, unless that is padding.
WARPIX_HD void storeClippedMean(const SigmaClipKernel& kernel, int y, size_t sample, double sum, int count) {
  const ImageView& target = kernel.target;
  if (sample >= size_t(target.shape.width) * target.shape.channels) return;
  const SampleType from = kernel.frames.shape.type;
  if (target.shape.type == SampleType::U8) {
    target.row<uint8_t>(y)[sample] = roundedMean<uint8_t>(sum, count, from, target.shape);
  } else if (target.shape.type == SampleType::U16) {
    target.row<uint16_t>(y)[sample] = roundedMean<uint16_t>(sum, count, from, target.shape);
  } else {
    target.row<float>(y)[sample] = roundedMean<float>(sum, count, from, target.shape);
  }
}

/// Does N columns from `first` on. `values` and `distances` are scratch, with a row for each frame.
template <class T, int N>
WARPIX_HD void clipColumns(const SigmaClipKernel& kernel, size_t first, SampleColumns<N> values,
                           SampleColumns<N> distances) {
  // A normal distribution's standard deviation over its median absolute deviation.
  constexpr double kDeviationPerMad = 1.482602218505602;
  // Integers often tie, which says only that their noise is below a level.
  constexpr double kLeastDeviation = std::is_same_v<T, float> ? 0 : 1;
  const int frames = kernel.frames.shape.height;
  const Empties empties = kernel.empties;

  // Empty samples sort last, beyond their column's count.
  int counts[N];
  for (int i = 0; i < N; ++i) counts[i] = frames;
  for (int frame = 0; frame < frames; ++frame) {
    const T* samples = kernel.frames.row<T>(frame);
    float* row = values[frame];
    WARPIX_NO_UNROLL
    for (int i = 0; i < N; ++i) row[i] = samples[first + i];
    if (!empties.possible()) continue;
    for (int i = 0; i < N; ++i) {
      if (!empties.marks(samples, first + i)) continue;
      row[i] = INFINITY;
      --counts[i];
    }
  }
  values.sort(frames);

  double sums[N] = {};
  int kept[N] = {};
  if (kernel.sigmas >= 0) {
    float medians[N];
    for (int i = 0; i < N; ++i) medians[i] = float(values.twiceMedian(i, counts[i]) / 2);
    for (int row = 0; row < frames; ++row) {
      WARPIX_NO_UNROLL
      for (int i = 0; i < N; ++i) distances[row][i] = std::fabs(values[row][i] - medians[i]);
    }
    distances.sort(frames);
    float limits[N];
    for (int i = 0; i < N; ++i) {
      const double deviation = distances.twiceMedian(i, counts[i]) * (kDeviationPerMad / 2);
      limits[i] = float(minOf(kernel.sigmas * maxOf(deviation, kLeastDeviation), 0x1p127));
    }
    for (int row = 0; row < frames; ++row) {
      WARPIX_NO_UNROLL
      for (int i = 0; i < N; ++i) {
        const float value = values[row][i];
        const bool near = std::fabs(value - medians[i]) <= limits[i];
        sums[i] += near ? value : 0.0F;
        kept[i] += int(near);
      }
    }
  }

  int y = int((kernel.offset + first) / kernel.samplesPerRow);
  size_t sample = (kernel.offset + first) % kernel.samplesPerRow;
  for (int i = 0; i < N && first + i < size_t(kernel.frames.shape.width); ++i) {
    if (counts[i] != 0 && empties.isAlpha(first + i)) {
      sums[i] = values[counts[i] - 1][i];
      kept[i] = 1;
    } else if (counts[i] != 0 && kept[i] == 0) {
      sums[i] = values.twiceMedian(i, counts[i]);
      kept[i] = 2;
    }
    storeClippedMean(kernel, y, sample, sums[i], kept[i]);
    if (++sample < kernel.samplesPerRow) continue;
    sample = 0;
    ++y;
  }
}

}  // namespace warpix
