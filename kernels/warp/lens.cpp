#include "kernels/warp/lens.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/lens.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// The compiler vectorises this.
void findSources(const LensKernel kernel, int y, double* HWY_RESTRICT xs, double* HWY_RESTRICT ys,
                 double* HWY_RESTRICT depths) {
  for (int x = 0; x < kernel.target.shape.width; ++x) {
    const Projected<double> point = kernel.sourceOf(x, y);
    xs[x] = point.x;
    ys[x] = point.y;
    depths[x] = point.depth;
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(findSources);

namespace {

/// The Window of warp_formulas.inl, for opaque 8-bit taps that all lie inside the source.
template <int C>
struct InnerWindow {
  const uint8_t* first;
  size_t stride;

  int dot(int column, int row, int c, int weights, int sum) const {
    const uint8_t* tap = first + row * stride + ptrdiff_t(column) * C + c;
    return sum + int16_t(weights) * tap[0] + (weights >> 16) * tap[C];
  }
};

/// What storeSampleAt() gives for the commonest pixels. False if the point is not well inside.
template <int C, int N>
bool storeInnerSample(const ImageView& source, const Projected<double>& point, uint8_t* pixel) {
  if (!(point.depth > 0 && point.x >= 1 && point.y >= 1 && point.x < source.shape.width - 2 &&
        point.y < source.shape.height - 2))
    return false;
  const Position position = {nearToFixed(point.x), nearToFixed(point.y)};
  const InnerWindow<C> window{
      source.row(position.row() - tapsBefore(N)) + ptrdiff_t(position.column() - tapsBefore(N)) * C,
      source.stride};
  int levels[C];
  blendIntegers<N>(window, weightOf(position.x), weightOf(position.y), levels);
  for (int c = 0; c < C; ++c) pixel[c] = uint8_t(clampTo(levels[c], 0, 255));
  return true;
}

template <class T, int N>
void lensRows(const LensKernel kernel, int begin, int end) {
  const int width = kernel.target.shape.width, channels = kernel.target.shape.channels;
  std::vector<double> xs(width), ys(width), depths(width);
  for (int y = begin; y < end; ++y) {
    HWY_DYNAMIC_DISPATCH(findSources)(kernel, y, xs.data(), ys.data(), depths.data());
    T* pixel = kernel.target.row<T>(y);
    for (int x = 0; x < width; ++x, pixel += channels) {
      const Projected<double> point{xs[x], ys[x], depths[x]};
      if constexpr (sizeof(T) == 1 && N != 1) {
        if (channels == 3 ? storeInnerSample<3, N>(kernel.source, point, pixel)
                          : channels == 1 && storeInnerSample<1, N>(kernel.source, point, pixel))
          continue;
      }
      storeSampleAt<T, N>(kernel, point, pixel);
    }
  }
}

}  // namespace

void launch(const LensKernel& kernel, ThreadPool& threads) {
  withSampleType(kernel.source.shape.type, [&]<class T>(T) {
    withTapCount(kernel.interpolation, [&](auto taps) {
      threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
        lensRows<T, decltype(taps)::value>(kernel, begin, end);
      });
    });
  });
}

}  // namespace warpix
#endif
