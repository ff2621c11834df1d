#include "kernels/common/prefix_sum.cuh"
#include "kernels/jpeg/encode.hpp"

namespace warpix {
namespace {

constexpr int kCodingThreads = 128;

/// Neighbouring threads take the same block of neighbouring MCUs, so that a warp takes one path.
__global__ void __launch_bounds__(kCodingThreads) codeBlocks(const __grid_constant__ JpegScanKernel kernel) {
  __shared__ JpegCode ac[2][kJpegAcSymbols];
  for (int i = int(threadIdx.x); i < kJpegAcSymbols; i += kCodingThreads) {
    ac[0][i] = kernel.coders[0].ac[i];
    ac[1][i] = kernel.coders[1].ac[i];
  }
  __syncthreads();
  const JpegLayout& layout = kernel.layout;
  const int i = int(blockIdx.x * kCodingThreads + threadIdx.x);
  if (i < layout.links()) kernel.links[i] = 0;
  if (i < layout.blocks()) codeJpegBlock(kernel, i % layout.mcus, i / layout.mcus, ac[0], ac[1]);
}

/// Which bytes need stuffing depends on where a block's bits start, hence two sums.
__global__ void __launch_bounds__(kJpegGroupBlocks)
    placeBlocks(const __grid_constant__ JpegScanKernel kernel) {
  const unsigned turn = takeTurn(kernel.links);
  uint64_t* bitLinks = kernel.links + 1;
  uint64_t* byteLinks = bitLinks + gridDim.x;
  const int i = int(turn * kJpegGroupBlocks + threadIdx.x);
  const bool inside = i < kernel.layout.blocks();
  const auto bits =
      uint32_t(sumBefore<kJpegGroupBlocks>(inside ? jpegBlockBits(kernel, i) : 0, bitLinks, turn));
  const uint32_t ownBytes = inside ? placeJpegBlock(kernel, i, bits, 0, 0) : 0;
  const auto bytes = uint32_t(sumBefore<kJpegGroupBlocks>(ownBytes, byteLinks, turn));
  if (inside) placeJpegBlock(kernel, i, bits, bytes, kernel.capacity);
  if (i == kernel.layout.blocks() - 1) *kernel.size = bytes + ownBytes;
}

}  // namespace

void launch(const JpegScanKernel& kernel, CudaStream stream) {
  codeBlocks<<<divideRoundingUp(kernel.layout.blocks(), kCodingThreads), kCodingThreads, 0, stream>>>(kernel);
  placeBlocks<<<kernel.layout.groups(), kJpegGroupBlocks, 0, stream>>>(kernel);
}

}  // namespace warpix
