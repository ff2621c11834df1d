#include "kernels/compare/ssim.hpp"

namespace warpix {
namespace {

template <class Real>
struct alignas(2 * sizeof(Real)) SumAndGap {
  Real sum;
  Real gap;
};

template <class T>
__device__ SumAndGap<SsimReal<T>> sumAndGapAt(const SsimKernel& kernel, int64_t sample, int y) {
  if (sample >= int64_t(kernel.first.shape.width) * kernel.first.shape.channels) return {};
  const auto load = [&](const ImageView& image) {
    const auto value = float(image.row<T>(y)[sample]);
    return SsimReal<T>(!std::is_same_v<T, float> || std::isfinite(value) ? value : 0);
  };
  const SsimReal<T> a = load(kernel.first);
  const SsimReal<T> b = load(kernel.second);
  return {a + b, a - b};
}

/// A thread walks down a column of windows, with the means of the last rows in its registers.
template <class T>
__global__ void __launch_bounds__(SsimKernel::kTileWidth) ssim(const __grid_constant__ SsimKernel kernel) {
  using Real = SsimReal<T>;
  constexpr int kWidth = SsimKernel::kTileWidth;
  // Two rows take turns, so one barrier a row is enough.
  __shared__ SumAndGap<Real> staged[2][kWidth + 2 * kSsimRadius * 4];
  const int channels = kernel.first.shape.channels;
  const int thread = int(threadIdx.x);
  const int64_t column = int64_t(blockIdx.x % kernel.tileColumns()) * kWidth + thread;
  const int top = int(blockIdx.x / kernel.tileColumns()) * SsimKernel::kTileHeight;
  const int bottom = minOf(top + SsimKernel::kTileHeight, kernel.rows()) + 2 * kSsimRadius;

  Real rowMeans[kSsimMoments][kSsimWindow] = {};
  unsigned long long loss = 0;
  for (int y = top; y < bottom; ++y) {
    SumAndGap<Real>* const row = staged[y & 1];
    row[thread] = sumAndGapAt<T>(kernel, column, y);
    if (thread < 2 * kSsimRadius * channels)
      row[kWidth + thread] = sumAndGapAt<T>(kernel, column + kWidth, y);
    __syncthreads();

    Real taps[kSsimMoments][kSsimWindow];
#pragma unroll
    for (int i = 0; i < kSsimWindow; ++i) {
      const SumAndGap<Real> tap = row[thread + i * channels];
      taps[0][i] = tap.sum;
      taps[1][i] = tap.sum * tap.sum;
      taps[2][i] = tap.gap;
      taps[3][i] = tap.gap * tap.gap;
    }
    Real means[kSsimMoments];
#pragma unroll
    for (int moment = 0; moment < kSsimMoments; ++moment) {
#pragma unroll
      for (int i = 1; i < kSsimWindow; ++i) rowMeans[moment][i - 1] = rowMeans[moment][i];
      rowMeans[moment][kSsimWindow - 1] = windowMean<Real>(taps[moment]);
      means[moment] = windowMean<Real>(rowMeans[moment]);
    }
    if (y < top + 2 * kSsimRadius || column >= kernel.columns()) continue;
    if (kernel.ignored.data && kernel.ignored.row(y - kSsimRadius)[column + kSsimRadius * channels] != 0)
      continue;
    loss += unsigned(scaledSsimLoss(float(ssimLoss(means, Real(whiteOf(kSampleTypeOf<T>)))), 0.0F));
  }
  for (int offset = 16; offset > 0; offset /= 2) loss += __shfl_down_sync(~0U, loss, offset);
  if (thread % 32 == 0 && loss != 0) atomicAdd(reinterpret_cast<unsigned long long*>(kernel.loss), loss);
}

}  // namespace

void launch(const SsimKernel& kernel, CudaStream stream) {
  const auto blocks = unsigned(kernel.tileColumns() * kernel.tileRows());
  withSampleType(kernel.first.shape.type, [&](auto sample) {
    ssim<decltype(sample)><<<blocks, SsimKernel::kTileWidth, 0, stream>>>(kernel);
  });
}

}  // namespace warpix
