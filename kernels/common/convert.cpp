#include "kernels/common/convert.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/store-inl.hpp"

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

/// An integer fast path for 8-bit luma, the first step of most work on a photograph. It takes luma()'s sum
/// in eighths and then divides by 125, so that every step fits the 16-bit lanes of a vector.
template <int kChannels>
void lumaOfBytes(const uint8_t* HWY_RESTRICT pixels, ptrdiff_t count, uint8_t* HWY_RESTRICT lumas) {
  for (ptrdiff_t i = 0; i < count; ++i, pixels += kChannels) {
    const auto remainders = uint16_t(3 * (pixels[0] + pixels[1]) + 2 * pixels[2] + 4);
    const auto eighths = uint16_t(37 * pixels[0] + 73 * pixels[1] + 14 * pixels[2] + 62 + (remainders >> 3));
    lumas[i] = uint8_t(eighths / uint16_t(125));
  }
}

}  // namespace

void convertRows(const ConvertKernel& kernel, int begin, int end) {
  const ImageShape& from = kernel.source.shape;
  const ImageShape& to = kernel.target.shape;
  if (from.type == SampleType::U8 && (from.channels == 3 || from.channels == 4) && to.pixelBytes() == 1 &&
      kernel.scale == 1 && kernel.offset == 0) {
    const auto lumaOfRow = from.channels == 3 ? lumaOfBytes<3> : lumaOfBytes<4>;
    for (int y = begin; y < end; ++y) lumaOfRow(kernel.source.row(y), from.width, kernel.target.row(y));
    return;
  }
  float values[4 * kChunkPixels];
  const int chunk = 4 * kChunkPixels / from.channels;
  for (int y = begin; y < end; ++y) {
    for (int64_t x = 0; x < from.width; x += chunk) {
      const int count = int(minOf<int64_t>(chunk, from.width - x));
      withSampleType(from.type, [&]<class From>(From) HWY_ATTR {
        readValues(kernel, kernel.source.row<From>(y) + x * from.channels, count, values);
      });
      withSampleType(to.type, [&]<class To>(To) HWY_ATTR {
        storeRescaled(values, count * to.channels, kernel.scale, kernel.offset,
                      kernel.target.row<To>(y) + x * to.channels);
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
