// The kernel that counts and measures the pixels in which two images differ.
#pragma once

#include <cfloat>

#include "kernels/common/image_view.hpp"

namespace warpix {

#include "kernels/compare/difference_formulas.inl"

/// The distance from a number to NaN or to an infinity. It is finite so that sums and JSON can hold it.
constexpr float kInfiniteDistance = FLT_MAX;

template <class T>
WARPIX_HD float sampleDistance(T a, T b) {
  if constexpr (std::is_same_v<T, float>) {
    return floatDistance(a, b, std::fabs(a - b), 0.0F, kInfiniteDistance);
  } else {
    return float(std::abs(int(a) - int(b)));
  }
}

/// The bounding box of a set of pixels, with all four sides inclusive. The default is empty.
struct PixelBounds {
  int left = INT32_MAX;
  int top = INT32_MAX;
  int right = -1;
  int bottom = -1;

  WARPIX_HD bool empty() const { return right < 0; }
  WARPIX_HD void add(const PixelBounds& other) {
    left = minOf(left, other.left);
    top = minOf(top, other.top);
    right = maxOf(right, other.right);
    bottom = maxOf(bottom, other.bottom);
  }
  bool operator==(const PixelBounds&) const = default;
};

struct Difference {
  /// Pixels with a sample that is further off than the tolerance, and where they are.
  uint64_t differing = 0;
  PixelBounds bounds;
  /// These cover the distances of all samples, whatever the tolerance.
  float largest = 0;
  double squares = 0;

  WARPIX_HD void add(const Difference& other) {
    differing += other.differing;
    bounds.add(other.bounds);
    largest = maxOf(largest, other.largest);
    squares += other.squares;
  }
  bool operator==(const Difference&) const = default;
};

/// Gives a Difference for each tile. Sums of f32 squares round, so their order is fixed: each column of
/// samples from the top, then the columns of a group, then the groups, from the left.
struct DifferenceKernel {
  static constexpr const char* kName = "difference";
  static constexpr int kGroupWidth = 4;
  static constexpr int kTileWidth = 32 * kGroupWidth;
  static constexpr int kTileHeight = 16;

  /// Of one shape.
  ImageView first;
  ImageView second;
  float tolerance = 0;
  /// One for each of parts().
  Difference* tiles = nullptr;

  WARPIX_HD size_t tileColumns() const { return divideRoundingUp(first.shape.width, kTileWidth); }
  WARPIX_HD size_t tileRows() const { return divideRoundingUp(first.shape.height, kTileHeight); }
  /// The tiles in row order. But sums of 8-bit samples are exact in any order, so of those a GPU gives fewer
  /// parts, which download sooner.
  size_t parts(bool onGpu) const {
    constexpr size_t kMostByteParts = 256;
    const size_t all = tileColumns() * tileRows();
    return onGpu && first.shape.type == SampleType::U8 ? minOf(all, kMostByteParts) : all;
  }
};

void launch(const DifferenceKernel& kernel, ThreadPool& threads);
void launch(const DifferenceKernel& kernel, CudaStream stream);

}  // namespace warpix
