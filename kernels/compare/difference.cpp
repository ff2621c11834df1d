#include "kernels/compare/difference.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/compare/difference.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/load-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

#include "kernels/compare/difference_formulas.inl"

constexpr int kDifferenceSamples = 4 * DifferenceKernel::kTileWidth;

/// What a column's squares are summed in. Those of a tile of 8-bit samples are exact in a float.
template <class T>
using SquareSum = std::conditional_t<sizeof(T) == 1, float, double>;

template <class T>
HWY_INLINE Floats sampleDistances(const T* first, const T* second) {
  const Floats a = loadAs(kFloats, first);
  const Floats b = loadAs(kFloats, second);
  const Floats gap = hn::Abs(a - b);
  if constexpr (!std::is_same_v<T, float>) return gap;
  return floatDistance(a, b, gap, hn::Zero(kFloats), hn::Set(kFloats, kInfiniteDistance));
}

/// Stores the distances of `count` samples, with zeros to the end of a vector, and adds their squares.
template <class T>
void measureSamples(const T* first, const T* second, int count, float* distances, SquareSum<T>* columns) {
  for (int i = 0; i < count; i += kLanes) {
    Floats distance = sampleDistances(first + i, second + i);
    if (count - i < kLanes) distance = hn::IfThenElseZero(hn::FirstN(kFloats, count - i), distance);
    hn::Store(distance, kFloats, distances + i);
  }
  const hn::ScalableTag<SquareSum<T>> sums;
  for (int i = 0; i < count; i += int(hn::Lanes(sums))) {
    const auto distance = loadAs(sums, distances + i);
    hn::Store(hn::Load(sums, columns + i) + distance * distance, sums, columns + i);
  }
}

/// The largest distance in each of a vector of pixels.
HWY_INLINE Floats pixelDistances(const float* distances, int channels) {
  if (channels == 1) return hn::Load(kFloats, distances);
  Floats a = hn::Zero(kFloats);
  Floats b = a;
  Floats c = a;
  Floats d = a;
  if (channels == 2) hn::LoadInterleaved2(kFloats, distances, a, b);
  if (channels == 3) hn::LoadInterleaved3(kFloats, distances, a, b, c);
  if (channels == 4) hn::LoadInterleaved4(kFloats, distances, a, b, c, d);
  return hn::Max(hn::Max(a, b), hn::Max(c, d));
}

/// Counts the pixels over the tolerance, and keeps the largest distance in each column of pixels.
int countDifferingPixels(const float* distances, int width, int channels, float tolerance, float* furthest) {
  size_t count = 0;
  for (int x = 0; x < width; x += kLanes) {
    const Floats distance = pixelDistances(distances + x * channels, channels);
    count += hn::CountTrue(kFloats, distance > tolerance);
    hn::Store(hn::Max(hn::Load(kFloats, furthest + x), distance), kFloats, furthest + x);
  }
  return int(count);
}

template <class T>
Difference differenceOfTile(const DifferenceKernel& kernel, int left, int top) {
  const ImageShape& shape = kernel.first.shape;
  const int width = minOf(DifferenceKernel::kTileWidth, shape.width - left);
  const int bottom = minOf(top + DifferenceKernel::kTileHeight, shape.height);
  const int samples = width * shape.channels;
  const auto rowOf = [&](const ImageView& image, int y) {
    return image.row<T>(y) + size_t(left) * shape.channels;
  };
  int y = top;
  while (y < bottom && memcmp(rowOf(kernel.first, y), rowOf(kernel.second, y), samples * sizeof(T)) == 0) ++y;
  if (y == bottom) return {};

  HWY_ALIGN float distances[kDifferenceSamples] = {};
  HWY_ALIGN SquareSum<T> columns[kDifferenceSamples] = {};
  HWY_ALIGN float furthest[DifferenceKernel::kTileWidth] = {};
  Difference found;
  for (; y < bottom; ++y) {
    measureSamples(rowOf(kernel.first, y), rowOf(kernel.second, y), samples, distances, columns);
    const int differing = countDifferingPixels(distances, width, shape.channels, kernel.tolerance, furthest);
    found.differing += differing;
    if (differing != 0) found.bounds.add({.top = y, .bottom = y});
  }
  for (int x = 0; x < width; ++x) {
    found.largest = maxOf(found.largest, furthest[x]);
    if (furthest[x] > kernel.tolerance) found.bounds.add({.left = left + x, .right = left + x});
  }
  const int groupSamples = DifferenceKernel::kGroupWidth * shape.channels;
  for (int start = 0; start < samples; start += groupSamples) {
    double group = 0;
    for (int i = start; i < start + groupSamples; ++i) group += columns[i];
    found.squares += group;
  }
  return found;
}

}  // namespace

void differenceOfTileRow(const DifferenceKernel& kernel, size_t row) {
  withSampleType(kernel.first.shape.type, [&]<class T>(T) HWY_ATTR {
    for (size_t column = 0; column < kernel.tileColumns(); ++column) {
      kernel.tiles[row * kernel.tileColumns() + column] = differenceOfTile<T>(
          kernel, int(column) * DifferenceKernel::kTileWidth, int(row) * DifferenceKernel::kTileHeight);
    }
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(differenceOfTileRow);

void launch(const DifferenceKernel& kernel, ThreadPool& threads) {
  threads.forEach(kernel.tileRows(), [&](size_t row) {
    HWY_DYNAMIC_DISPATCH(differenceOfTileRow)(kernel, row);
  });
}

}  // namespace warpix
#endif
