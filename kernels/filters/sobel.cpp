#include "kernels/common/elementary.hpp"
#include "kernels/filters/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/sobel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/derivatives-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// One channel's rows around the current one, from the top down, each filtered along x.
template <int kRadius>
struct SobelRows {
  float* smoothed[2 * kRadius + 1];
  float* derived[2 * kRadius + 1];
};

/// Filters `line` along x into the last of `rows`.
template <int kRadius>
void filterAlongX(const SobelTaps taps, const float* line, int width, const SobelRows<kRadius> rows) {
  for (int x = 0; x < width; x += kLanes) {
    Floats around[2 * kRadius + 1];
    for (int i = 0; i <= 2 * kRadius; ++i) around[i] = hn::LoadU(kFloats, line + x + i - kRadius);
    hn::Store(HWY_NAMESPACE::smoothedAlong<kRadius>(taps, around), kFloats, rows.smoothed[2 * kRadius] + x);
    hn::Store(HWY_NAMESPACE::derivedAlong<kRadius>(taps, around), kFloats, rows.derived[2 * kRadius] + x);
  }
}

/// Writes dx and dy, or with `magnitude` their length in the place of dx.
template <int kRadius>
void filterAlongY(const SobelTaps taps, const SobelRows<kRadius> rows, int width, bool magnitude,
                  bool anyRange, float* dx, float* dy) {
  for (int x = 0; x < width; x += kLanes) {
    Floats smoothed[2 * kRadius + 1];
    Floats derived[2 * kRadius + 1];
    for (int i = 0; i <= 2 * kRadius; ++i) {
      smoothed[i] = hn::Load(kFloats, rows.smoothed[i] + x);
      derived[i] = hn::Load(kFloats, rows.derived[i] + x);
    }
    const Floats pair[] = {HWY_NAMESPACE::smoothedAlong<kRadius>(taps, derived),
                           HWY_NAMESPACE::derivedAlong<kRadius>(taps, smoothed)};
    if (magnitude) {
      hn::Store(lengthOf<2, 1>(pair, anyRange), kFloats, dx + x);
    } else {
      hn::Store(pair[0], kFloats, dx + x);
      hn::Store(pair[1], kFloats, dy + x);
    }
  }
}

/// The compiler vectorises this loop.
void replaceByDirection(float* HWY_RESTRICT dx, const float* HWY_RESTRICT dy, int width) {
  for (int x = 0; x < width; ++x) dx[x] = atan2Degrees(dy[x], dx[x]);
}

template <int kRadius>
void sobelOfRadius(const SobelKernel& kernel, const PlaneTile& tile) {
  constexpr int kSize = 2 * kRadius + 1;
  const SobelComponent component = kernel.component;
  const PlaneLines samples(tile, kernel.channels);
  const PlaneLines ring(tile, kernel.channels * kSize * 2);
  const PlaneLines results(tile, kernel.target.view.shape.channels);
  for (int y = tile.top - 2 * kRadius; y < tile.bottom; ++y) {
    loadPlanes(kernel.source, tile, y + kRadius, kRadius, kernel.border, kernel.channels, samples, 0);
    for (int c = 0; c < kernel.channels; ++c) {
      SobelRows<kRadius> rows;
      for (int i = 0; i < kSize; ++i) {
        const int slot = c * kSize + (y + kSize + i) % kSize;
        rows.smoothed[i] = ring[2 * slot];
        rows.derived[i] = ring[2 * slot + 1];
      }
      filterAlongX(kernel.taps, samples[c], tile.width, rows);
      if (y < tile.top) continue;
      // The samples are no longer needed, so their line is reused for an intermediate derivative.
      const bool both = component == SobelComponent::XY;
      float* dx = component == SobelComponent::Y ? samples[c] : results[both ? 2 * c : c];
      float* dy = component == SobelComponent::Y ? results[c] : both ? results[2 * c + 1] : samples[c];
      filterAlongY(kernel.taps, rows, tile.width, component == SobelComponent::Magnitude,
                   kernel.source.shape.type == SampleType::F32, dx, dy);
      if (component == SobelComponent::Direction) replaceByDirection(dx, dy, tile.width);
    }
    if (y >= tile.top) storePlanes(kernel.target, tile, y, results);
  }
}

/// A tile's row `y` of 8-bit grey, with one more pixel on either side.
void loadByteLine(const SobelKernel& kernel, const PlaneTile& tile, int y, int16_t* HWY_RESTRICT line) {
  const ImageView& image = kernel.source;
  const int row = borderIndex(y, image.shape.height, kernel.border);
  if (row < 0) {
    std::fill_n(line - 1, tile.width + 2, 0);
    return;
  }
  const uint8_t* pixels = image.row(row);
  for (int x = 0; x < tile.width; x += 64) __builtin_prefetch(pixels + 2 * image.stride + tile.left + x);
  std::copy_n(pixels + tile.left, tile.width, line);
  for (const int x : {-1, tile.width}) {
    const int column = borderIndex(tile.left + x, image.shape.width, kernel.border);
    line[x] = int16_t(column < 0 ? 0 : pixels[column]);
  }
}

/// dx * dx + dy * dy of a 3x3 filter, for whole vectors.
void squareSlopes(const SobelTaps& taps, const int16_t* const (&rows)[3], int width,
                  int32_t* HWY_RESTRICT squares) {
  const hn::ScalableTag<int16_t> shorts;
  const auto middle = int16_t(taps.smooth[0]);
  const auto side = int16_t(taps.smooth[1]);
  for (int x = 0; x < width; x += 2 * kLanes) {
    const auto at = [&](int row, int dx) HWY_ATTR { return hn::LoadU(shorts, rows[row] + x + dx); };
    const auto falling = at(2, 1) - at(0, -1);
    const auto rising = at(0, 1) - at(2, -1);
    alignas(64) int16_t pairs[4 * kLanes];
    hn::StoreInterleaved2((falling + rising) * side + (at(1, 1) - at(1, -1)) * middle,
                          (falling - rising) * side + (at(2, 0) - at(0, 0)) * middle, shorts, pairs);
    for (int part = 0; part < 2; ++part) {
      const auto slopes = hn::Load(shorts, pairs + part * 2 * kLanes);
      Ints odd = hn::Zero(kInts);
      const Ints even = hn::ReorderWidenMulAccumulate(kInts, slopes, slopes, hn::Zero(kInts), odd);
      hn::Store(hn::RearrangeToOddPlusEven(even, odd), kInts, squares + x + part * kLanes);
    }
  }
}

/// The compiler vectorises this loop.
template <class To>
void storeRoots(const int32_t* HWY_RESTRICT squares, int width, float scale, float offset,
                To* HWY_RESTRICT samples) {
  for (int x = 0; x < width; ++x) samples[x] = toSample<To>(std::sqrt(float(squares[x])) * scale + offset);
}

/// The usual job, a 3x3 magnitude of 8-bit grey, in integers. Floats hold its derivatives and their squares
/// exactly, so the results are those of sobelOfRadius.
void magnitudeOfBytes(const SobelKernel& kernel, const PlaneTile& tile) {
  constexpr int kMargin = 32;
  alignas(64) int16_t lines[3][PlaneTile::kMaxWidth + 2 * kMargin] = {};
  alignas(64) int32_t squares[PlaneTile::kMaxWidth];
  const auto lineAt = [&](int y) HWY_ATTR { return lines[(y + 3) % 3] + kMargin; };
  const ScaledTarget& target = kernel.target;
  for (int y = tile.top - 2; y < tile.bottom; ++y) {
    loadByteLine(kernel, tile, y + 1, lineAt(y + 1));
    if (y < tile.top) continue;
    squareSlopes(kernel.taps, {lineAt(y - 1), lineAt(y), lineAt(y + 1)}, tile.width, squares);
    withSampleType(target.view.shape.type, [&]<class To>(To) HWY_ATTR {
      storeRoots(squares, tile.width, target.scale, target.offset, target.view.row<To>(y) + tile.left);
    });
  }
}

}  // namespace

void sobelTile(const SobelKernel& kernel, const PlaneTile& tile) {
  if (kernel.source.shape.pixelBytes() == 1 && kernel.taps.radius == 1 &&
      kernel.component == SobelComponent::Magnitude)
    return magnitudeOfBytes(kernel, tile);
  withRadius(kernel.taps, [&]<class Radius>(Radius) HWY_ATTR { sobelOfRadius<Radius::value>(kernel, tile); });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(sobelTile);

void launch(const SobelKernel& kernel, ThreadPool& threads) {
  forEachPlaneTile(threads, kernel.source.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(sobelTile)(kernel, tile);
  });
}

}  // namespace warpix
#endif
