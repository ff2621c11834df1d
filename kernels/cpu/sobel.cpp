#include "kernels/cpu/planes.hpp"
#include "kernels/math/elementary.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sobel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/derivatives-inl.hpp"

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
      // The samples are spent, so their line takes a derivative that is not a result.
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

}  // namespace

void sobelTile(const SobelKernel& kernel, const PlaneTile& tile) {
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
