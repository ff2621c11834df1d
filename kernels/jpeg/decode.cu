#include "kernels/common/prefix_sum.cuh"
#include "kernels/jpeg/decode.hpp"

namespace warpix {
namespace {

constexpr int kLookupThreads = 256;
constexpr int kColourThreads = 256;

/// The job of the calling thread block, and which of that job's thread blocks it is.
struct Share {
  uint32_t job;
  uint32_t index;
};

__device__ Share shareOf(const JpegDecodeBatch& batch, const JobShares& shares) {
  const uint32_t job = lastStartingBy(blockIdx.x, batch.count, [&](uint32_t i) { return shares.firsts[i]; });
  return {job, blockIdx.x - shares.firsts[job]};
}

/// By all threads of the block together.
template <int kThreads>
__device__ void copyVectors(void* to, const void* from, uint32_t bytes) {
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < bytes / sizeof(uint4); i += kThreads)
    static_cast<uint4*>(to)[i] = __ldg(static_cast<const uint4*>(from) + i);
}

/// What the walks of a sequence read, in shared memory.
struct StagedSequence {
  static constexpr uint32_t kOverrunBytes = 4 * kScanOverrunWords;

  CodeLookup lookups[6];
  /// With room for rounding each end to a whole vector.
  alignas(16) uint32_t words[(kSequenceLength * kSubsequenceBytes + kOverrunBytes + 32) / 4];

  /// Every thread calls it, and a barrier follows.
  __device__ WalkInput load(const CodedScan& scan, uint32_t sequence) {
    const uint32_t first = subsequenceOf(scan, sequence * kSequenceLength).firstByte;
    const uint32_t end =
        minOf(first + kSequenceLength * kSubsequenceBytes, scan.intervals[scan.intervalCount].firstByte);
    const uint32_t begin = first / 16 * 16;
    copyVectors<kSequenceLength>(lookups, scan.lookups, scan.bookCount * sizeof(CodeLookup));
    copyVectors<kSequenceLength>(words, scan.words + begin / 4, roundUpTo(end, 16U) + kOverrunBytes - begin);
    return {scan.mcu, scan.books, lookups, words, begin};
  }
};

__global__ void __launch_bounds__(kLookupThreads) makeLookups(const JpegLookupKernel kernel) {
  const JpegDecodeJob& job = kernel.batch.jobs[blockIdx.x];
  if (blockIdx.y >= job.scan.bookCount) return;
  __shared__ CodeBook book;
  for (uint32_t i = threadIdx.x; i < sizeof book; i += kLookupThreads)
    reinterpret_cast<uint8_t*>(&book)[i] = reinterpret_cast<const uint8_t*>(&job.books[blockIdx.y])[i];
  __syncthreads();
  CodeLookup& lookup = job.scan.lookups[blockIdx.y];
  for (uint32_t i = threadIdx.x; i < CodeLookup::kSize; i += kLookupThreads)
    lookup.codes[i] = lookupEntryOf(book, i);
}

/// The sum over the earlier threads of the block. Every thread calls it, once.
__device__ ScanTally tallyBefore(ScanTally tally) {
  __shared__ ScanTally warpTotals[kSequenceLength / 32];
  ScanTally sum = sumUpToLane(tally);
  if (threadIdx.x % 32 == 31) warpTotals[threadIdx.x / 32] = sum;
  __syncthreads();
  for (uint32_t warp = 0; warp < threadIdx.x / 32; ++warp) sum += warpTotals[warp];
  return sum - tally;
}

/// Each round queues the subsequences that are out of step, so that the few of late rounds share a warp.
__global__ void __launch_bounds__(kSequenceLength) synchronise(const JpegSynchroniseKernel kernel) {
  struct Queued {
    uint16_t subsequence;
    uint16_t byte;
    ScanState from;
  };
  __shared__ StagedSequence staged;
  __shared__ Queued queue[kSequenceLength];
  __shared__ uint32_t queued;
  __shared__ bool followsFlat[kSequenceLength];
  /// Before each subsequence, and after the last.
  __shared__ ScanState states[kSequenceLength + 1];

  const Share share = shareOf(kernel.batch, kernel.sequences);
  const CodedScan scan = kernel.batch.jobs[share.job].scan;
  const FlatMcu& flat = kernel.batch.jobs[share.job].flat;
  const uint32_t mine = threadIdx.x;
  const uint32_t first = share.index * kSequenceLength;
  const bool exists = first + mine < scan.subsequenceCount;
  const Subsequence own = subsequenceOf(scan, minOf(first + mine, scan.subsequenceCount - 1));
  SubsequenceWalk* const walks = scan.walks + first;
  const bool resumes = exists && !kernel.firstPass;
  ScanState from = resumes ? walks[mine].from : kNotWalked;
  states[mine + 1] = resumes ? walks[mine].to : 0;
  if (exists && own.endsInterval) walks[mine].tally = 0;
  if (mine == 0) {
    states[0] = kernel.firstPass || share.index == 0 ? 0 : scan.sequences[share.index - 1].to;
    queued = 0;
  }
  const WalkInput input = staged.load(scan, share.index);
  __syncthreads();
  const bool follows = exists && mine != 0 && !own.startsInterval;
  const uint64_t phases = follows ? flatPhasesOf(flat, input, own.firstByte - kSubsequenceBytes) : 0;
  followsFlat[mine] = phases != 0;
  __syncthreads();
  uint32_t run = 0;
  while (followsFlat[mine - run]) ++run;

  for (int round = 0; round < kMostSynchronisingRounds; ++round) {
    ScanState reached = states[mine - run];
    if (run != 0) reached = stateAfterFlatRun(flat, reached, run, phases);
    const bool stale = !own.endsInterval && reached != from;
    if (stale) {
      from = reached;
      queue[atomicAdd(&queued, 1)] = {uint16_t(mine), uint16_t(own.firstByte - input.firstByte), from};
    }
    const uint32_t count = __syncthreads_count(stale);
    if (count == 0) break;
    if (mine == 0) queued = 0;
    if (mine < count) {
      const Queued next = queue[mine];
      states[next.subsequence + 1] =
          walkSubsequence(input, input.firstByte + next.byte, next.from, walks[next.subsequence].tally);
    }
    __syncthreads();
  }

  const ScanTally tally = exists ? walks[mine].tally : 0;
  const ScanTally before = tallyBefore(tally);
  if (exists) walks[mine] = {tally, before, from, states[mine + 1]};
  if (mine != kSequenceLength - 1) return;
  scan.sequences[share.index].tally = before + tally;
  if (kernel.firstPass) scan.sequences[share.index].to = states[kSequenceLength];
}

__global__ void __launch_bounds__(kSequenceLength) indexBlocks(const JpegIndexKernel kernel) {
  __shared__ StagedSequence staged;
  const Share share = shareOf(kernel.batch, kernel.sequences);
  const CodedScan scan = kernel.batch.jobs[share.job].scan;
  const WalkInput input = staged.load(scan, share.index);
  __syncthreads();
  const uint32_t index = share.index * kSequenceLength + threadIdx.x;
  if (index < scan.subsequenceCount && !indexSubsequence(scan, input, index, subsequenceOf(scan, index)))
    kernel.batch.flawed[share.job] = 1;
}

__global__ void __launch_bounds__(kIdctTileBlocks) decodeBlocks(const JpegIdctKernel kernel) {
  __shared__ CodeLookup lookup;
  __shared__ Dequantisers dequantisers;
  __shared__ alignas(16) int16_t coefficients[64 * kIdctTileBlocks];
  const Share share = shareOf(kernel.batch, kernel.tiles);
  const JpegDecodeJob& job = kernel.batch.jobs[share.job];
  uint32_t tile = share.index;
  int component = 0;
  while (tile >= idctTilesOf(job.planes[component])) tile -= idctTilesOf(job.planes[component++]);
  const CodedPlane plane = job.planes[component];
  const CodedScan scan = job.scan;
  const bool flawed = kernel.batch.flawed[share.job] != 0;

  copyVectors<kIdctTileBlocks>(&lookup, &scan.lookups[2 * component + 1], sizeof lookup);
  copyVectors<kIdctTileBlocks>(&dequantisers, &job.dequantisers[component], sizeof dequantisers);
  for (uint32_t i = threadIdx.x; i < sizeof coefficients / sizeof(uint4); i += kIdctTileBlocks)
    reinterpret_cast<uint4*>(coefficients)[i] = {};
  __syncthreads();
  const uint32_t index = tile * kIdctTileBlocks + threadIdx.x;
  if (flawed || index >= plane.blockCount) return;
  const BlockInput input{job.books[2 * component + 1], lookup, dequantisers};
  if (!decodeScanBlock<kIdctTileBlocks>(scan, plane, input, index, coefficients + threadIdx.x))
    kernel.batch.flawed[share.job] = 1;
}

__global__ void __launch_bounds__(kColourThreads) convertColours(const JpegColourKernel kernel) {
  constexpr int kRuns = kColourTileWidth / kPlaneRun;
  constexpr int kRows = kColourThreads / kRuns;
  const Share share = shareOf(kernel.batch, kernel.tiles);
  if (kernel.batch.flawed[share.job] != 0) return;
  const PlanePicture picture = kernel.batch.jobs[share.job].picture;
  const auto across = uint32_t(divideRoundingUp(picture.width, kColourTileWidth));
  // The threads of a warp lie along the target's rows.
  const bool transposed = picture.orientation >= 5;
  const auto run = int(transposed ? threadIdx.x / kRows : threadIdx.x % kRuns);
  const auto row = int(transposed ? threadIdx.x % kRows : threadIdx.x / kRuns);
  const int x = int(share.index % across) * kColourTileWidth + run * kPlaneRun;
  const int top = int(share.index / across) * kColourTileHeight;
  if (x >= picture.width) return;
#pragma unroll 1
  for (int y = top + row; y < minOf(top + kColourTileHeight, picture.height); y += kRows)
    convertPlaneRun(picture, x, y);
}

}  // namespace

void launch(const JpegLookupKernel& kernel, CudaStream stream) {
  makeLookups<<<dim3(kernel.batch.count, 6), kLookupThreads, 0, stream>>>(kernel);
}

void launch(const JpegSynchroniseKernel& kernel, CudaStream stream) {
  synchronise<<<kernel.sequences.total, kSequenceLength, 0, stream>>>(kernel);
}

void launch(const JpegIndexKernel& kernel, CudaStream stream) {
  indexBlocks<<<kernel.sequences.total, kSequenceLength, 0, stream>>>(kernel);
}

void launch(const JpegIdctKernel& kernel, CudaStream stream) {
  decodeBlocks<<<kernel.tiles.total, kIdctTileBlocks, 0, stream>>>(kernel);
}

void launch(const JpegColourKernel& kernel, CudaStream stream) {
  convertColours<<<kernel.tiles.total, kColourThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
