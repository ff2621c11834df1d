#include "kernels/filters/convolve.hpp"

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"
#include "kernels/filters/convolve_bytes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/convolve.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// The column sums for the rows from `top` on, with the border on both sides.
void sumPaddedColumns(const ConvolveKernel& kernel, int top, float* padded) {
  const ImageShape& shape = kernel.source.shape;
  const uint8_t* rows[ConvolveKernel::kMaxSide];
  float weights[ConvolveKernel::kMaxSide];
  for (int k = 0; k < kernel.columnTaps; ++k) {
    const int y = borderIndex(top + k, shape.height, kernel.border);
    rows[k] = kernel.source.row(maxOf(y, 0));
    weights[k] = y < 0 ? 0 : kernel.column[k];
  }
  const ptrdiff_t channels = shape.channels;
  float* line = padded + kernel.left() * channels;
  sumColumns({shape.type, rows, weights, kernel.columnTaps, 0}, 0, shape.width * channels, line);
  const auto pad = [&](int x) HWY_ATTR {
    const int sourceX = borderIndex(x, shape.width, kernel.border);
    for (int c = 0; c < channels; ++c)
      line[x * channels + c] = sourceX < 0 ? 0 : line[sourceX * channels + c];
  };
  for (int k = 1; k <= kernel.left(); ++k) {
    pad(-k);
    pad(shape.width - 1 + k);
  }
}

/// Adds one term to a row's totals, and after the last one divides them.
HWY_NOINLINE void addTerm(const ConvolveKernel& kernel, int term, const float* padded, float* totals) {
  const ptrdiff_t channels = kernel.source.shape.channels;
  const float* weights = kernel.rows + term * kernel.rowTaps;
  const bool divides = term == kernel.terms - 1 && kernel.divisor != 1;
  for (ptrdiff_t i = 0; i < kernel.source.shape.width * channels; i += kRunSamples) {
    Floats sums[kRunVectors];
    WARPIX_UNROLL  // As a loop it would become a call of memcpy.
        for (int v = 0; v < kRunVectors; ++v) sums[v] =
            term == 0 ? hn::Zero(kFloats) : hn::Load(kFloats, totals + i + v * kLanes);
    addWeightedTaps(weights, kernel.rowTaps, sums, [&](int k, Floats* taps) HWY_ATTR {
      for (int v = 0; v < kRunVectors; ++v)
        taps[v] = hn::LoadU(kFloats, padded + i + k * channels + v * kLanes);
    });
    for (int v = 0; v < kRunVectors; ++v)
      hn::Store(divides ? sums[v] / kernel.divisor : sums[v], kFloats, totals + i + v * kLanes);
  }
}

}  // namespace

void convolveRows(const ConvolveKernel& kernel, int begin, int end) {
  const ImageShape& shape = kernel.source.shape;
  const size_t samples = size_t(shape.width) * shape.channels;
  const Buffer padded((samples + kernel.rowTaps * shape.channels + kRunSamples) * sizeof(float));
  const Buffer totals((samples + kRunSamples) * sizeof(float));
  memset(padded.data(), 0, padded.size());
  for (int y = begin; y < end; ++y) {
    for (int term = 0; term < kernel.terms; ++term) {
      sumPaddedColumns(kernel, y - kernel.above() + term, padded.data<float>());
      addTerm(kernel, term, padded.data<float>(), totals.data<float>());
    }
    for (size_t i = 0; i < samples; i += kChunkSamples)
      storeSums(totals.data<float>() + i, int(minOf<size_t>(kChunkSamples, samples - i)), kernel.target, y,
                i);
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(convolveRows);

void launch(const ConvolveKernel& kernel, ThreadPool& threads) {
  if (tryConvolvingBytes(kernel, threads)) return;
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(convolveRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
