#include "kernels/ransac/refinement.hpp"

#include "kernels/ransac/team.hpp"

namespace warpix {

void launch(const RefinementStepKernel& kernel, ThreadPool& /*threads*/) {
  OneThread thread;
  for (int i = 0; i < kernel.count; ++i)
    takeRefinementTurn(thread, kernel.refinements[i], kernel.requests[i]);
}

}  // namespace warpix
