#include "kernels/common/prefix_sum.cuh"
#include "kernels/jpeg/encode.hpp"

namespace warpix {
namespace {

/// A group's bytes pass through shared memory, to be stored side by side, unless they are more than this.
constexpr int kMostStagedBytes = kJpegGroupBlocks * kJpegCoefficients;

/// Tells the next group up to 63 bits, and gives what the one before told. The ends of a scan have neither.
template <class Told>
__device__ uint64_t handOver(volatile uint64_t* link, int group, int groups, Told&& told) {
  if (group + 1 < groups) *link = uint64_t(told()) << 1 | 1;
  uint64_t heard = group == 0 ? 1 : 0;
  while (heard == 0) heard = link[-1];
  return heard >> 1;
}

/// A thread block takes a group from pixels to bytes, and waits only for groups that started before it.
/// Which bytes need stuffing depends on where a block's bits start, hence two sums.
__global__ void __launch_bounds__(kJpegGroupBlocks, 5) codeGroups(const JpegScanKernel kernel) {
  __shared__ JpegCoder coders[2];
  __shared__ JpegGroup group;
  __shared__ int16_t coefficients[kJpegCoefficients * kJpegGroupBlocks];
  // The blocks' sizes, and then where they start, in the order of the scan.
  __shared__ uint32_t sizes[kJpegGroupBlocks];
  __shared__ uint64_t starts[kJpegGroupBlocks + 1];
  const int thread = int(threadIdx.x);
  for (int i = thread; i < int(sizeof coders / sizeof(uint64_t)); i += kJpegGroupBlocks) {
    reinterpret_cast<uint64_t*>(coders)[i] = reinterpret_cast<const uint64_t*>(kernel.coders)[i];
  }
  const int turn = int(takeTurn(kernel.links));
  const auto chain = [&](int number) { return kernel.links + 1 + size_t(number) * kernel.groups; };
  const JpegScan scan = kernel.scans[kernel.scanOfGroup[turn]];
  const int inScan = turn - scan.firstGroup;

  // Neighbouring threads take the same block of neighbouring MCUs, so that a warp takes one path.
  const int mcus = kJpegGroupBlocks / scan.layout.mcuBlocks;
  uint32_t acWords[kMaxJpegAcWords];
  JpegBlock block(scan, inScan, thread % mcus, thread / mcus, acWords);
  const auto startOfBlock = [&](uint64_t* links, int place) {
    const uint64_t start = sumBefore<kJpegGroupBlocks>(sizes[thread], links, place);
    starts[thread] = start;
    if (thread == kJpegGroupBlocks - 1) starts[kJpegGroupBlocks] = start + sizes[thread];
    __syncthreads();
    return starts[block.index()];
  };

  if (block.exists()) block.codeAc<kJpegGroupBlocks>(coders, group, coefficients + thread);
  __syncthreads();
  if (thread == 0) {
    group.earlierLevels = handOver(chain(0) + turn, inScan, scan.layout.groups(),
                                   [&] { return group.lastLevels(scan.layout); });
  }
  __syncthreads();
  sizes[block.index()] = block.exists() ? block.codeDc(coders, group) : 0;
  __syncthreads();
  if (thread == 0) {
    group.earlierBits = uint8_t(handOver(chain(1) + turn, inScan, scan.layout.groups(),
                                         [&] { return group.bitsBefore(kJpegGroupBlocks); }));
  }
  const uint64_t bitsBefore = startOfBlock(chain(2) + scan.firstGroup, inScan);

  uint32_t bytes = 0;
  if (block.exists()) block.place(group, bitsBefore, [&](uint8_t) { ++bytes; });
  sizes[block.index()] = bytes;
  __syncthreads();
  const uint64_t position = startOfBlock(chain(3), turn);
  if (block.endsScan()) kernel.ends[kernel.scanOfGroup[turn]] = position + bytes;
  if (starts[kJpegGroupBlocks] > kernel.capacity) return;

  const int groupBytes = int(starts[kJpegGroupBlocks] - starts[0]);
  auto* stage = reinterpret_cast<uint8_t*>(coefficients);
  uint8_t* to = groupBytes <= kMostStagedBytes ? stage + (position - starts[0]) : kernel.target + position;
  if (block.exists()) block.place(group, bitsBefore, [&](uint8_t byte) { *to++ = byte; });
  if (groupBytes > kMostStagedBytes) return;
  __syncthreads();
  for (int i = thread; i < groupBytes; i += kJpegGroupBlocks) kernel.target[starts[0] + i] = stage[i];
}

}  // namespace

void launch(const JpegScanKernel& kernel, CudaStream stream) {
  codeGroups<<<kernel.groups, kJpegGroupBlocks, 0, stream>>>(kernel);
}

}  // namespace warpix
