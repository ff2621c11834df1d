#include "kernels/math/convert.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

constexpr int kChunkPixels = 512;

/// The values of `count` pixels before scaling. The compiler vectorises these loops.
template <class From>
void readValues(const ConvertKernel& kernel, const From* HWY_RESTRICT pixels, int count,
                float* HWY_RESTRICT values) {
  const int channels = kernel.source.shape.channels;
  if (channels == kernel.target.shape.channels) {
    for (int i = 0; i < count * channels; ++i) values[i] = float(pixels[i]);
  } else if (kernel.channels == ConvertKernel::Channels::Flatten) {
    for (int i = 0; i < count; ++i, pixels += channels) {
      for (int c = 0; c < channels - 1; ++c)
        *values++ = flattened(pixels[c], pixels[channels - 1], kernel.background[c]);
    }
  } else if (channels == 3) {
    for (int i = 0; i < count; ++i) values[i] = float(lumaOfPixel(pixels + 3 * i, 3));
  } else {
    for (int i = 0; i < count; ++i) values[i] = float(lumaOfPixel(pixels + channels * i, channels));
  }
}

template <class To>
void writeSamples(const ConvertKernel& kernel, const float* values, int count, To* samples) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Ints bits = toSampleBits<To>(hn::LoadU(kFloats, values + i) * kernel.scale + kernel.offset);
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::BitCast(kFloats, bits), kFloats, samples + i);
    } else {
      const hn::Rebind<To, decltype(kInts)> narrow;
      hn::StoreU(hn::DemoteTo(narrow, bits), narrow, samples + i);
    }
  }
  for (; i < count; ++i) samples[i] = rescaled<To>(kernel, values[i]);
}

}  // namespace

void convertRows(const ConvertKernel& kernel, int begin, int end) {
  const ImageShape& from = kernel.source.shape;
  const ImageShape& to = kernel.target.shape;
  float values[4 * kChunkPixels];
  const int chunk = 4 * kChunkPixels / from.channels;
  for (int y = begin; y < end; ++y) {
    for (int64_t x = 0; x < from.width; x += chunk) {
      const int count = int(minOf<int64_t>(chunk, from.width - x));
      withSampleType(from.type, [&]<class From>(From) HWY_ATTR {
        readValues(kernel, kernel.source.row<From>(y) + x * from.channels, count, values);
      });
      withSampleType(to.type, [&]<class To>(To) HWY_ATTR {
        writeSamples(kernel, values, count * to.channels, kernel.target.row<To>(y) + x * to.channels);
      });
    }
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(convertRows);

void launch(const ConvertKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.source.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(convertRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
