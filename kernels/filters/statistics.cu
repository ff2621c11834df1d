#include "kernels/filters/statistics.hpp"

namespace warpix {
namespace {

/// A block takes a band, and a thread a lane.
template <class T, class Visit>
__device__ __forceinline__ void forSamplesOfLane(const ImageView& image, const SampleBands& bands,
                                                 Visit visit) {
  for (int y = bands.top(int(blockIdx.x)); y < bands.bottom(int(blockIdx.x)); ++y) {
    const T* samples = image.row<T>(y);
#pragma unroll 4
    for (size_t i = threadIdx.x; i < bands.rowSamples; i += SampleBands::kLanes) visit(samples[i]);
  }
}

template <class T>
__global__ void sumMoments(const __grid_constant__ MomentsKernel kernel, SampleBands bands) {
  const auto lane = int(threadIdx.x);
  const float centre = kernel.centres[lane % kernel.source.shape.channels];
  LaneMoments<1> own;
  own.clear(0);
  forSamplesOfLane<T>(kernel.source, bands, [&](T sample) {
    if (NoData::of(kernel.source.shape).marks(sample)) {
      ++own.gaps[0];
    } else {
      own.add(0, sample, centre);
    }
  });
  BandMoments& band = kernel.bands[blockIdx.x];
  band.sum[lane] = own.sum[0];
  band.squares[lane] = own.squares[0];
  band.least[lane] = own.least[0];
  band.greatest[lane] = own.greatest[0];
  band.count[lane] = own.count[0];
  band.gaps[lane] = own.gaps[0];
}

template <class T>
__global__ void countSamples(const __grid_constant__ HistogramKernel kernel, SampleBands bands) {
  __shared__ unsigned counts[4 * HistogramKernel::kBins];
  const auto lane = int(threadIdx.x);
  const int channel = lane % kernel.source.shape.channels;
  const int bins = kernel.source.shape.channels * HistogramKernel::kBins;
  for (int bin = lane; bin < bins; bin += SampleBands::kLanes) counts[bin] = 0;
  __syncthreads();
  forSamplesOfLane<T>(kernel.source, bands, [&](T sample) {
    if (isFiniteSample(sample) && !NoData::of(kernel.source.shape).marks(sample))
      atomicAdd(&counts[kernel.binOf(sample, channel)], 1U);
  });
  __syncthreads();
  auto* totals = reinterpret_cast<unsigned long long*>(kernel.counts);
  for (int bin = lane; bin < bins; bin += SampleBands::kLanes) {
    if (counts[bin] != 0) atomicAdd(totals + bin, static_cast<unsigned long long>(counts[bin]));
  }
}

}  // namespace

void launch(const MomentsKernel& kernel, CudaStream stream) {
  const SampleBands bands(kernel.source.shape);
  withSampleType(kernel.source.shape.type, [&](auto sample) {
    sumMoments<decltype(sample)><<<bands.count(), SampleBands::kLanes, 0, stream>>>(kernel, bands);
  });
}

void launch(const HistogramKernel& kernel, CudaStream stream) {
  const SampleBands bands(kernel.source.shape);
  withSampleType(kernel.source.shape.type, [&](auto sample) {
    countSamples<decltype(sample)><<<bands.count(), SampleBands::kLanes, 0, stream>>>(kernel, bands);
  });
}

}  // namespace warpix
