// One block checks a whole scan, so that rounds need only its barrier. Other images use the rest of the GPU.
#include "kernels/jpeg/scan_check.hpp"

namespace warpix {
namespace {

/// How far walks may keep out of step, as in noise whose blocks all run to their last coefficient.
constexpr uint32_t kMostBitsOutOfStep = 8 * 65536;

__global__ void __launch_bounds__(kScanPiecesAtOnce)
    checkScan(const __grid_constant__ ScanCheckKernel kernel) {
  __shared__ ScanRules rules;
  for (unsigned i = threadIdx.x; i < sizeof rules / sizeof(int); i += blockDim.x) {
    reinterpret_cast<int*>(&rules)[i] = reinterpret_cast<const int*>(kernel.rules)[i];
  }
  __syncthreads();
  const uint32_t mostRounds = 4 + kMostBitsOutOfStep / (kernel.pieces[0].end - kernel.pieces[0].begin);
  for (int first = 0; first < kernel.pieceCount; first += kScanPiecesAtOnce) {
    const int index = first + int(threadIdx.x);
    bool stale = index < kernel.pieceCount;
    const ScanPiece piece = kernel.pieces[stale ? index : 0];
    ScanPlace from{piece.begin};
    for (uint32_t round = 0; round < mostRounds; ++round) {
      if (stale) kernel.walks[index] = walkScanPiece(rules, kernel.words, piece, from);
      __syncthreads();
      const ScanPlace reached = piece.startsInterval ? from : kernel.walks[index - 1].to;
      stale = !(reached == from);
      from = reached;
      if (__syncthreads_or(stale) == 0) break;
    }
  }
}

}  // namespace

void launch(const ScanCheckKernel& kernel, CudaStream stream) {
  checkScan<<<1, kScanPiecesAtOnce, 0, stream>>>(kernel);
}

}  // namespace warpix
