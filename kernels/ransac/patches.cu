#include "kernels/common/grid.cuh"
#include "kernels/ransac/patches.hpp"

namespace warpix {
namespace {

/// A thread makes a square of this side.
constexpr int kBinomialSide = 4;
constexpr int kPatchesPerBlock = 8;

/// `kCount` samples from column `first` on, which lies 2 before a multiple of 4, with the edges repeated.
template <int kCount>
__device__ __forceinline__ void loadBinomialRow(const float* row, int first, int width,
                                                float (&samples)[kCount]) {
  if (first < 0 || first + kCount > width) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) samples[i] = __ldg(row + clampTo(first + i, 0, width - 1));
    return;
  }
  reinterpret_cast<float2*>(samples)[0] = __ldg(reinterpret_cast<const float2*>(row + first));
#pragma unroll
  for (int i = 2; i + 2 < kCount; i += 4) {
    const float4 four = __ldg(reinterpret_cast<const float4*>(row + first + i));
    memcpy(samples + i, &four, sizeof four);
  }
  reinterpret_cast<float2*>(samples)[kCount / 2 - 1] =
      __ldg(reinterpret_cast<const float2*>(row + first + kCount - 2));
}

template <int kStep>
__global__ void binomial(const __grid_constant__ BinomialKernel kernel, TileGrid grid) {
  constexpr int kColumns = kBinomialSide * kStep + 4;
  constexpr int kRows = (kBinomialSide - 1) * kStep + 5;
  const int left = grid.origin().x + int(threadIdx.x) * kBinomialSide;
  const int top = grid.origin().y + int(threadIdx.y) * kBinomialSide;
  const ImageShape& shape = kernel.source.shape;
  if (left >= kernel.target.shape.width) return;
  alignas(float2) float rows[kRows][kColumns];
#pragma unroll
  for (int y = 0; y < kRows; ++y) {
    loadBinomialRow(kernel.source.row<float>(clampTo(top * kStep + y - 2, 0, shape.height - 1)),
                    left * kStep - 2, shape.width, rows[y]);
  }
#pragma unroll
  for (int y = 0; y < kBinomialSide; ++y) {
    const auto column = [&](int x) {
      const int first = y * kStep;
      return binomialMean(rows[first][x], rows[first + 1][x], rows[first + 2][x], rows[first + 3][x],
                          rows[first + 4][x]);
    };
    const auto mean = [&](int x) {
      return binomialMean(column(x), column(x + 1), column(x + 2), column(x + 3), column(x + 4));
    };
    // The last of a row may end in its padding.
    if (top + y < kernel.target.shape.height)
      kernel.target.row<float4>(top + y)[left / 4] = {mean(0), mean(kStep), mean(2 * kStep), mean(3 * kStep)};
  }
}

__device__ PatchSums sumPatchColumn(const PatchGrid& grid, int patch, const PatchMap& map, int column) {
  const int left = grid.patchLeft(patch);
  const int top = grid.patchTop(patch);
  const float referenceBase = grid.reference.row<float>(top)[left];
  const float inputBase = grid.input.row<float>(map.wholeY)[map.wholeX];
  __builtin_assume(__isGlobal(grid.reference.data));
  __builtin_assume(__isGlobal(grid.input.data));
  PatchSums sums = {};
#pragma unroll 4
  for (int row = 0; row < PatchGrid::kSide; ++row) {
    float x, y;
    patchOffset(map, float(column), float(row), x, y);
    const int inputX = map.wholeX + int(floorf(x));
    const int inputY = map.wholeY + int(floorf(y));
    addPatchPixel(
        [&](int dx, int dy) { return grid.reference.row<float>(top + row + dy)[left + column + dx]; },
        referenceBase, [&](int dx, int dy) { return grid.input.row<float>(inputY + dy)[inputX + dx]; },
        inputBase, x - floorf(x), y - floorf(y), sums.terms);
  }
  return sums;
}

/// A thread sums one column of a patch, and then a term or two across the columns. The block's first
/// threads take a patch each from there, which keeps double precision to one warp.
__global__ void sumPatches(PatchKernel kernel) {
  __shared__ PatchSums columns[kPatchesPerBlock][PatchGrid::kSide];
  __shared__ PatchSums totals[kPatchesPerBlock];
  const PatchRequest& request = kernel.requests[blockIdx.y];
  const PatchGrid grid = request.grid;
  const int patches = grid.count();
  if (int(blockIdx.x * kPatchesPerBlock) >= patches) return;
  const int patch = int(blockIdx.x * kPatchesPerBlock + threadIdx.y);
  const bool exists = patch < patches;
  PatchMap map;
  const bool inside = exists && locatePatch(request, patch, map);
  if (inside) columns[threadIdx.y][threadIdx.x] = sumPatchColumn(grid, patch, map, int(threadIdx.x));
  __syncthreads();
  for (int term = int(threadIdx.x); exists && term < PatchSums::kTerms; term += PatchGrid::kSide) {
    float total = 0;
    for (int column = 0; inside && column < PatchGrid::kSide; ++column)
      total += columns[threadIdx.y][column].terms[term];
    totals[threadIdx.y].terms[term] = total;
  }
  __syncthreads();
  const int own = int(blockIdx.x * kPatchesPerBlock + threadIdx.x);
  if (threadIdx.y == 0 && threadIdx.x < kPatchesPerBlock && own < patches)
    request.outcomes[own] = PatchMatch::of(totals[threadIdx.x]);
}

}  // namespace

void launch(const BinomialKernel& kernel, CudaStream stream) {
  const dim3 block(32, 4);
  const TileGrid grid(kernel.target.shape, int(block.x) * kBinomialSide, int(block.y) * kBinomialSide);
  (kernel.step == 1 ? binomial<1> : binomial<2>)<<<grid.blocks, block, 0, stream>>>(kernel, grid);
}

void launch(const PatchKernel& kernel, CudaStream stream) {
  const dim3 block(PatchGrid::kSide, kPatchesPerBlock);
  sumPatches<<<dim3(divideRoundingUp(kernel.mostPatches, kPatchesPerBlock), kernel.count), block, 0,
               stream>>>(kernel);
}

}  // namespace warpix
