#include "kernels/common/grid.cuh"
#include "kernels/filters/mosaic.hpp"

namespace warpix::fusion {
namespace {

template <class Formula>
__global__ void applyFormula(const __grid_constant__ GridKernel<Formula> kernel, TileGrid tiles) {
  const int2 origin = tiles.origin();
  const int x = origin.x + int(threadIdx.x);
  const int y = origin.y + int(threadIdx.y);
  if (x < kernel.grid.width && y < kernel.grid.height) kernel.formula.template at<false>(x, y);
}

}  // namespace

template <class Formula>
void launch(const GridKernel<Formula>& kernel, CudaStream stream) {
  const dim3 block(64, 4);
  const TileGrid tiles(kernel.grid, int(block.x), int(block.y));
  applyFormula<Formula><<<tiles.blocks, block, 0, stream>>>(kernel, tiles);
}

WARPIX_LAUNCH_FUSION_FORMULAS(CudaStream)
WARPIX_LAUNCH_MOSAIC_FORMULAS(CudaStream)

}  // namespace warpix::fusion
