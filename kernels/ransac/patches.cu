#include "kernels/common/grid.cuh"
#include "kernels/ransac/patches.hpp"

namespace warpix {
namespace {

constexpr int kBinomialWidth = 64;
constexpr int kBinomialHeight = 4;
constexpr int kLargestStep = 2;
constexpr int kPatchesPerBlock = 4;

/// The means down the columns are shared by the threads of a row.
__global__ void binomial(const __grid_constant__ BinomialKernel kernel, TileGrid grid) {
  __shared__ float columns[kBinomialHeight][kBinomialWidth * kLargestStep + 4];
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x);
  const int y = origin.y + int(threadIdx.y);
  const bool rowExists = y < kernel.target.shape.height;
  for (int i = int(threadIdx.x); rowExists && i < kBinomialWidth * kernel.step + 4; i += kBinomialWidth) {
    const int sourceX = clampTo(origin.x * kernel.step + i - 2, 0, kernel.source.shape.width - 1);
    columns[threadIdx.y][i] = binomialOfColumn(kernel.source, sourceX, y * kernel.step);
  }
  __syncthreads();
  if (!rowExists || x >= kernel.target.shape.width) return;
  const float* at = &columns[threadIdx.y][threadIdx.x * kernel.step];
  kernel.target.row<float>(y)[x] = binomialMean(at[0], at[1], at[2], at[3], at[4]);
}

__device__ PatchSums sumPatchColumn(const PatchKernel& kernel, int patch, const PatchMap& map, int column) {
  const int left = kernel.patchLeft(patch);
  const int top = kernel.patchTop(patch);
  const float referenceBase = kernel.reference.row<float>(top)[left];
  const float inputBase = kernel.input.row<float>(map.wholeY)[map.wholeX];
  PatchSums sums = {};
#pragma unroll 4
  for (int row = 0; row < PatchKernel::kSide; ++row) {
    float x, y;
    patchOffset(map, float(column), float(row), x, y);
    const int inputX = map.wholeX + int(floorf(x));
    const int inputY = map.wholeY + int(floorf(y));
    addPatchPixel(
        [&](int dx, int dy) { return kernel.reference.row<float>(top + row + dy)[left + column + dx]; },
        referenceBase, [&](int dx, int dy) { return kernel.input.row<float>(inputY + dy)[inputX + dx]; },
        inputBase, x - floorf(x), y - floorf(y), sums.terms);
  }
  return sums;
}

/// A thread sums one column of a patch, and then a term or two across the columns.
__global__ void sumPatches(const __grid_constant__ PatchKernel kernel) {
  __shared__ PatchSums columns[kPatchesPerBlock][PatchKernel::kSide];
  const int patch = int(blockIdx.x * kPatchesPerBlock + threadIdx.y);
  const bool exists = patch < kernel.columns * kernel.rows;
  PatchMap map;
  const bool inside = exists && locatePatch(kernel, patch, map);
  if (inside) columns[threadIdx.y][threadIdx.x] = sumPatchColumn(kernel, patch, map, int(threadIdx.x));
  __syncthreads();
  for (int term = int(threadIdx.x); exists && term < PatchSums::kTerms; term += PatchKernel::kSide) {
    float total = 0;
    for (int column = 0; inside && column < PatchKernel::kSide; ++column)
      total += columns[threadIdx.y][column].terms[term];
    kernel.sums[patch].terms[term] = total;
  }
}

}  // namespace

void launch(const BinomialKernel& kernel, CudaStream stream) {
  const TileGrid grid(kernel.target.shape, kBinomialWidth, kBinomialHeight);
  binomial<<<grid.blocks, dim3(kBinomialWidth, kBinomialHeight), 0, stream>>>(kernel, grid);
}

void launch(const PatchKernel& kernel, CudaStream stream) {
  const dim3 block(PatchKernel::kSide, kPatchesPerBlock);
  sumPatches<<<divideRoundingUp(kernel.columns * kernel.rows, kPatchesPerBlock), block, 0, stream>>>(kernel);
}

}  // namespace warpix
