#include "kernels/ransac/patches.hpp"

#include <span>
#include <vector>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ransac/patches.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

namespace patch_lanes {
#include "kernels/ransac/patches_formulas.inl"
}

/// The compiler vectorises these loops.
void binomialRows(const BinomialKernel& kernel, int begin, int end) {
  const ImageView source = kernel.source;
  const int width = source.shape.width;
  const int targetWidth = kernel.target.shape.width;
  std::vector<float> padded(size_t(width) + 4);
  float* columns = padded.data() + 2;
  for (int y = begin; y < end; ++y) {
    const int sourceY = y * kernel.step;
    for (int x = 0; x < width; ++x) columns[x] = binomialOfColumn(source, x, sourceY);
    columns[-2] = columns[-1] = columns[0];
    columns[width] = columns[width + 1] = columns[width - 1];
    float* target = kernel.target.row<float>(y);
    const float* at = columns;
    for (int x = 0; x < targetWidth; ++x, at += kernel.step)
      target[x] = binomialMean(at[-2], at[-1], at[0], at[1], at[2]);
  }
}

/// Each lane takes a column.
PatchSums sumPatch(const PatchRequest& request, int patch) {
  const PatchGrid& grid = request.grid;
  static_assert(PatchGrid::kSide % kLanes == 0);
  PatchSums total = {};
  PatchMap map;
  if (!locatePatch(request, patch, map)) return total;
  const auto stride = ptrdiff_t(grid.reference.stride / sizeof(float));
  const auto inputStride = int(grid.input.stride / sizeof(float));
  const float* corner = grid.reference.row<float>(grid.patchTop(patch)) + grid.patchLeft(patch);
  const float* inputCorner = grid.input.row<float>(map.wholeY) + map.wholeX;
  for (int column = 0; column < PatchGrid::kSide; column += kLanes) {
    Floats sums[PatchSums::kTerms];
    for (Floats& sum : sums) sum = hn::Zero(kFloats);
    for (int row = 0; row < PatchGrid::kSide; ++row) {
      Floats x, y;
      patch_lanes::patchOffset(map, hn::Iota(kFloats, column), float(row), x, y);
      const Ints offsets =
          hn::ConvertTo(kInts, hn::Floor(y)) * inputStride + hn::ConvertTo(kInts, hn::Floor(x));
      const auto reference = [&](int dx, int dy) HWY_ATTR {
        return hn::LoadU(kFloats, corner + (row + dy) * stride + column + dx);
      };
      const auto input = [&](int dx, int dy) HWY_ATTR {
        return hn::GatherIndex(kFloats, inputCorner + dy * inputStride + dx, offsets);
      };
      patch_lanes::addPatchPixel(reference, *corner, input, *inputCorner, x - hn::Floor(x), y - hn::Floor(y),
                                 sums);
    }
    for (int term = 0; term < PatchSums::kTerms; ++term) {
      float columns[kLanes];
      hn::StoreU(sums[term], kFloats, columns);
      for (const float sum : columns) total.terms[term] += sum;
    }
  }
  return total;
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(binomialRows);
HWY_EXPORT(sumPatch);

void launch(const BinomialKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(binomialRows)(kernel, begin, end);
  });
}

void launch(const PatchKernel& kernel, ThreadPool& threads) {
  for (const PatchRequest& request : std::span(kernel.requests, kernel.count)) {
    const PatchGrid& grid = request.grid;
    threads.forEach(grid.rows, [&](size_t row) {
      const int first = int(row) * grid.columns;
      for (int patch = first; patch < first + grid.columns; ++patch)
        request.outcomes[patch] = PatchMatch::of(HWY_DYNAMIC_DISPATCH(sumPatch)(request, patch));
    });
  }
}

}  // namespace warpix
#endif
