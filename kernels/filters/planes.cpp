#include "kernels/filters/planes.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/planes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/store-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// Four channels of three derivatives each.
constexpr int kMaxTargetChannels = 12;

/// The compiler vectorises this loop and the next.
template <int kChannels, class T>
void widenChannel(const T* HWY_RESTRICT samples, ptrdiff_t count, float* HWY_RESTRICT line) {
  for (ptrdiff_t i = 0; i < count; ++i) line[i] = float(samples[i * kChannels]);
}

HWY_INLINE void interleave(const float* HWY_RESTRICT lines, ptrdiff_t pitch, int channels, ptrdiff_t count,
                           float* HWY_RESTRICT values) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    for (int c = 0; c < channels; ++c) values[i * channels + c] = lines[c * pitch + i];
  }
}

}  // namespace

void loadPlane(const ImageView& image, int y, int channel, int begin, int end, Border border, float* line) {
  const int width = image.shape.width;
  const int insideBegin = maxOf(begin, 0);
  const int insideEnd = minOf(end, width);
  withPixelType(image.shape, [&]<class T, class Channels>(T, Channels) HWY_ATTR {
    const T* samples = image.row<T>(y) + channel;
    widenChannel<Channels::value>(samples + size_t(insideBegin) * Channels::value, insideEnd - insideBegin,
                                  line + (insideBegin - begin));
  });
  const auto loadOutside = [&](int x) HWY_ATTR {
    const ptrdiff_t standIn = borderIndex(x, width, border);
    line[x - begin] = standIn < 0 ? 0.0F : withSampleType(image.shape.type, [&]<class T>(T) HWY_ATTR {
      return float(image.row<T>(y)[standIn * image.shape.channels + channel]);
    });
  };
  for (int x = begin; x < insideBegin; ++x) loadOutside(x);
  for (int x = insideEnd; x < end; ++x) loadOutside(x);
}

void storeRow(const ScaledTarget& target, const PlaneTile& tile, int y, const PlaneLines& lines) {
  const int channels = target.view.shape.channels;
  float interleaved[kMaxTargetChannels * PlaneTile::kMaxWidth];
  if (channels == 2) {
    interleave(lines[0], lines.pitch(), 2, tile.width, interleaved);
  } else if (channels == 3) {
    interleave(lines[0], lines.pitch(), 3, tile.width, interleaved);
  } else if (channels > 3) {
    interleave(lines[0], lines.pitch(), channels, tile.width, interleaved);
  }
  withSampleType(target.view.shape.type, [&]<class To>(To) HWY_ATTR {
    storeRescaled(channels == 1 ? lines[0] : interleaved, tile.width * channels, target.scale, target.offset,
                  target.view.row<To>(y) + size_t(tile.left) * channels);
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {
namespace {

/// The floats in the widest vector, which is also more than any halo.
constexpr int kLineMargin = 16;

/// Hardware prefetchers miss the jump from one row of a tile to the next.
void prefetchRow(const ImageView& image, const PlaneTile& tile, int y) {
  constexpr int kCacheLine = 64;
  const uint8_t* first = image.row(y) + size_t(tile.left) * image.shape.pixelBytes();
  for (int i = 0; i < tile.width * image.shape.pixelBytes(); i += kCacheLine) hwy::Prefetch(first + i);
}

}  // namespace

HWY_EXPORT(loadPlane);
HWY_EXPORT(storeRow);

void forEachPlaneTile(ThreadPool& threads, const ImageShape& shape,
                      const std::function<void(const PlaneTile&)>& body) {
  constexpr int kTileRows = 64;
  const size_t columns = divideRoundingUp(shape.width, PlaneTile::kMaxWidth);
  threads.forEach(columns * divideRoundingUp(shape.height, kTileRows), [&](size_t index) {
    const int left = int(index % columns) * PlaneTile::kMaxWidth;
    const int top = int(index / columns) * kTileRows;
    body({left, minOf(PlaneTile::kMaxWidth, shape.width - left), top, minOf(top + kTileRows, shape.height)});
  });
}

PlaneLines::PlaneLines(const PlaneTile& tile, int count)
    : pitch_(roundUpTo(tile.width, kLineMargin) + 2 * kLineMargin), storage_(pitch_ * count + kLineMargin) {
  const size_t misalignment = reinterpret_cast<uintptr_t>(storage_.data()) / sizeof(float) % kLineMargin;
  first_ = storage_.data() + (2 * kLineMargin - misalignment);
}

void loadPlanes(const ImageView& image, const PlaneTile& tile, int y, int halo, Border border, int channels,
                const PlaneLines& lines, int firstLine) {
  const int row = borderIndex(y, image.shape.height, border);
  if (y + 1 >= 0 && y + 1 < image.shape.height) prefetchRow(image, tile, y + 1);
  for (int c = 0; c < channels; ++c) {
    float* line = lines[firstLine + c] - halo;
    if (row < 0) {
      std::fill_n(line, tile.width + 2 * halo, 0.0F);
    } else {
      HWY_DYNAMIC_DISPATCH(loadPlane)
      (image, row, c, tile.left - halo, tile.left + tile.width + halo, border, line);
    }
  }
}

void storePlanes(const ScaledTarget& target, const PlaneTile& tile, int y, const PlaneLines& lines) {
  HWY_DYNAMIC_DISPATCH(storeRow)(target, tile, y, lines);
}

}  // namespace warpix
#endif
