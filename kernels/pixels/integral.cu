#include "kernels/common/prefix_sum.cuh"
#include "kernels/pixels/integral.hpp"

namespace warpix {
namespace {

constexpr int kBandRows = IntegralKernel::kBandRows;
constexpr int kBandThreads = 32 * kBandRows;
constexpr int kLineThreads = 32;

/// The scratch has the sums above each band within its group, and then those above each group.
__device__ int64_t* aboveBand(const IntegralKernel& kernel, int band) {
  return kernel.scratch + band * kernel.rowSamples();
}
__device__ int64_t* aboveGroup(const IntegralKernel& kernel, int group) {
  return aboveBand(kernel, kernel.bands() + group);
}

/// A thread takes one column of one group.
template <class T>
__global__ void __launch_bounds__(32 * IntegralKernel::kGroups, 1)
    sumAboveBands(const __grid_constant__ IntegralKernel kernel) {
  __shared__ int64_t totals[IntegralKernel::kGroups][32];
  const Summand<T> summand(kernel.source.shape);
  const size_t sample = size_t(blockIdx.x) * 32 + threadIdx.x;
  const auto group = int(threadIdx.y);
  const int begin = group * kernel.bandsPerGroup();
  const int end = sample < kernel.rowSamples() ? minOf(begin + kernel.bandsPerGroup(), kernel.bands()) : 0;
  int64_t sum = 0;
#pragma unroll 3
  for (int band = begin; band < end; ++band) {
    aboveBand(kernel, band)[sample] = sum;
    uint32_t own = 0;
    // The last band is above no other, so its sum may be of any rows.
#pragma unroll
    for (int i = 0; i < kBandRows; ++i)
      own += summand(
          __ldg(kernel.source.row<T>(minOf(band * kBandRows + i, kernel.source.shape.height - 1)) + sample));
    sum += own;
  }
  totals[group][threadIdx.x] = sum;
  __syncthreads();
  if (begin >= end) return;
  sum = 0;
  for (int earlier = 0; earlier < group; ++earlier) sum += totals[earlier][threadIdx.x];
  aboveGroup(kernel, group)[sample] = sum;
}

/// A block takes one channel of a band from left to right, and a thread a column at a time.
template <class T>
__global__ void __launch_bounds__(kBandThreads, 3)
    integrateBands(const __grid_constant__ IntegralKernel kernel) {
  constexpr int kWarps = kBandRows;
  __shared__ int64_t totals[kBandRows][kWarps];
  __shared__ int64_t before[kBandRows][kWarps];
  const ImageShape& shape = kernel.source.shape;
  const Summand<T> summand(shape);
  const auto band = int(blockIdx.x);
  const int top = band * kBandRows;
  const auto lane = int(threadIdx.x % 32);
  const auto warp = int(threadIdx.x / 32);
  const int64_t* const inGroup = aboveBand(kernel, band);
  const int64_t* const ofGroups = aboveGroup(kernel, band / kernel.bandsPerGroup());
  // Threads beyond the row or the image add to sums that are not stored.
  const auto sampleAt = [&](int x) {
    return size_t(minOf(x, shape.width - 1)) * shape.channels + blockIdx.y;
  };
  // A column is fetched while the one before it is summed.
  T column[kBandRows];
  int64_t aboveColumn[2];
  const auto fetch = [&](size_t sample) {
#pragma unroll
    for (int i = 0; i < kBandRows; ++i)
      column[i] = __ldg(kernel.source.row<T>(minOf(top + i, shape.height - 1)) + sample);
    aboveColumn[0] = inGroup[sample];
    aboveColumn[1] = ofGroups[sample];
  };
  fetch(sampleAt(int(threadIdx.x)));
  // Each warp carries the sum of one row.
  int64_t carried = 0;
  for (int left = 0; left < shape.width; left += kBandThreads) {
    const int x = left + int(threadIdx.x);
    uint32_t within[kBandRows];
#pragma unroll
    for (int i = 0; i < kBandRows; ++i) within[i] = summand(column[i]);
    const int64_t above = sumUpToLane(aboveColumn[0] + aboveColumn[1]);
    fetch(sampleAt(x + kBandThreads));
#pragma unroll
    for (int i = 0; i < kBandRows; ++i) {
      within[i] = sumUpToLane(within[i]) + (i == 0 ? 0 : within[i - 1]);
      if (lane == 31) totals[i][warp] = above + within[i];
    }
    __syncthreads();
    const int64_t total = totals[warp][lane % kWarps];
    const int64_t upTo = carried + sumUpToLane<kWarps>(total);
    if (lane < kWarps) before[warp][lane] = upTo - total;
    carried = __shfl_sync(~0U, upTo, kWarps - 1);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kBandRows; ++i) {
      if (x < shape.width && top + i < shape.height)
        kernel.row<T>(top + i)[sampleAt(x)] = before[i][warp] + above + within[i];
    }
  }
}

__global__ void sumFloatColumns(const __grid_constant__ IntegralKernel kernel) {
  const size_t sample = size_t(blockIdx.x) * kLineThreads + threadIdx.x;
  if (sample >= kernel.rowSamples()) return;
  const Summand<float> summand(kernel.source.shape);
  double sum = 0;
#pragma unroll 8
  for (int y = 0; y < kernel.source.shape.height; ++y)
    kernel.row<float>(y)[sample] = sum += summand(__ldg(kernel.source.row<float>(y) + sample));
}

__global__ void sumFloatRows(const __grid_constant__ IntegralKernel kernel) {
  const auto y = int(blockIdx.x * kLineThreads + threadIdx.x);
  if (y >= kernel.source.shape.height) return;
  double* row = kernel.row<float>(y);
  double sum = 0;
  for (size_t i = blockIdx.y; i < kernel.rowSamples(); i += kernel.source.shape.channels)
    row[i] = storedSum(sum += row[i]);
}

template <class T>
void integrateIntegers(const IntegralKernel& kernel, CudaStream stream) {
  const auto strips = unsigned(divideRoundingUp<size_t>(kernel.rowSamples(), 32));
  sumAboveBands<T><<<strips, dim3(32, IntegralKernel::kGroups), 0, stream>>>(kernel);
  integrateBands<T><<<dim3(kernel.bands(), kernel.source.shape.channels), kBandThreads, 0, stream>>>(kernel);
}

}  // namespace

void launch(const IntegralKernel& kernel, CudaStream stream) {
  const ImageShape& shape = kernel.source.shape;
  if (shape.type == SampleType::U8) return integrateIntegers<uint8_t>(kernel, stream);
  if (shape.type == SampleType::U16) return integrateIntegers<uint16_t>(kernel, stream);
  sumFloatColumns<<<unsigned(divideRoundingUp<size_t>(kernel.rowSamples(), kLineThreads)), kLineThreads, 0,
                    stream>>>(kernel);
  sumFloatRows<<<dim3(divideRoundingUp(shape.height, kLineThreads), shape.channels), kLineThreads, 0,
                 stream>>>(kernel);
}

}  // namespace warpix
