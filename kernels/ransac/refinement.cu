// A block takes a refinement.
#include "kernels/ransac/refinement.hpp"
#include "kernels/ransac/team.cuh"

namespace warpix {
namespace {

__global__ void __launch_bounds__(BlockTeam::kThreads) stepRefinement(RefinementStepKernel kernel) {
  __shared__ BlockTeam::Memory memory;
  BlockTeam team(memory);
  takeRefinementTurn(team, kernel.refinements[blockIdx.x], kernel.requests[blockIdx.x]);
}

}  // namespace

void launch(const RefinementStepKernel& kernel, CudaStream stream) {
  stepRefinement<<<kernel.count, BlockTeam::kThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
