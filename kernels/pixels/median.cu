#include "kernels/common/launches.cuh"
#include "kernels/pixels/median.hpp"

namespace warpix {
namespace {

/// A thread walks down a column of samples, and sorts each row of its windows once.
template <class T, int kSide>
struct MedianColumn {
  static constexpr bool kOfFloats = std::is_same_v<T, float>;
  static constexpr int kRadius = kSide / 2;
  static constexpr int kRows = 8;

  static WARPIX_HD int2 threads(const WindowMedianKernel& kernel) {
    const ImageShape& shape = kernel.source.shape;
    return {shape.width * shape.channels, divideRoundingUp(shape.height, kRows)};
  }

  static __device__ int32_t keyOf(T sample) {
    if constexpr (kOfFloats) {
      return isnan(sample) ? kNanKey : orderedBits(bitCast<int32_t>(sample));
    } else {
      return sample;
    }
  }

  /// `lines` are the sorted rows from kRadius above the top.
  static __device__ void storeMedians(const WindowMedianKernel& kernel, int sample, int top,
                                      const int32_t (&lines)[kRows + kSide - 1][kSide]) {
    using Stored = std::conditional_t<kOfFloats, int32_t, T>;
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      int32_t ranks[kSide][kSide];
#pragma unroll
      for (int i = 0; i < kSide * kSide; ++i) ranks[i % kSide][i / kSide] = lines[y + i / kSide][i % kSide];
      const int32_t median = MedianNetwork::median<kOfFloats>(ranks, kNanKey);
      if (top + y < kernel.source.shape.height)
        kernel.target.row<Stored>(top + y)[sample] = Stored(kOfFloats ? orderedBits(median) : median);
    }
  }

  static __device__ void run(const WindowMedianKernel& kernel, int sample, int band) {
    if (sample >= threads(kernel).x || band >= threads(kernel).y) return;
    const ImageShape& shape = kernel.source.shape;
    const int top = band * kRows;
    const int reach = kRadius * shape.channels;
    int32_t lines[kRows + kSide - 1][kSide];
    if (top >= kRadius && top + kRows + kRadius <= shape.height && sample >= reach &&
        sample + reach < threads(kernel).x) {
#pragma unroll
      for (int y = 0; y < kRows + kSide - 1; ++y) {
        const T* first = kernel.source.row<T>(top - kRadius + y) + (sample - reach);
#pragma unroll
        for (int i = 0; i < kSide; ++i) lines[y][i] = keyOf(__ldg(first + i * shape.channels));
      }
    } else {
      int columns[kSide];
#pragma unroll
      for (int i = 0; i < kSide; ++i) {
        const int x = borderIndex(sample / shape.channels + i - kRadius, shape.width, kernel.border);
        columns[i] = x < 0 ? -1 : x * shape.channels + sample % shape.channels;
      }
#pragma unroll
      for (int y = 0; y < kRows + kSide - 1; ++y) {
        const int row = borderIndex(top - kRadius + y, shape.height, kernel.border);
#pragma unroll
        for (int i = 0; i < kSide; ++i)
          lines[y][i] = row < 0 || columns[i] < 0 ? 0 : keyOf(kernel.source.row<T>(row)[columns[i]]);
      }
    }
#pragma unroll
    for (auto& line : lines) MedianNetwork::sort(line);
    storeMedians(kernel, sample, top, lines);
    if constexpr (kOfFloats) {
#pragma unroll 1
      for (int y = top; y < minOf(top + kRows, shape.height); ++y) {
        int32_t& bits = kernel.target.row<int32_t>(y)[sample];
        if (bits == kNanKey) bits = bitCast<int32_t>(medianAroundNan(kernel, sample, y));
      }
    }
  }
};

}  // namespace

void launch(Batch<WindowMedianKernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const WindowMedianKernel& kernel, const auto& use) {
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      kernel.side == 3 ? use(MedianColumn<decltype(sample), 3>()) : use(MedianColumn<decltype(sample), 5>());
    });
  });
}

}  // namespace warpix
