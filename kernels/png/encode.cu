#include "kernels/common/prefix_sum.cuh"
#include "kernels/png/encode.hpp"

namespace warpix {
namespace {

constexpr int kThreadCells = 4;
constexpr int kSegmentThreads = kPngSegmentCells / kThreadCells;
constexpr int kThreads = kPngGroupSegments * kSegmentThreads;

/// The bytes that lie one pixel before those of `cell`.
__device__ uint64_t pixelBefore(uint64_t cell, uint64_t cellBefore, int pixelBytes) {
  return cell << (8 * pixelBytes - 1) << 1 | cellBefore >> (64 - 8 * pixelBytes);
}

/// One thread's share of a segment, filtered. Whole warps construct it.
struct ThreadCells {
  /// Without bytes beyond the image.
  PngSegment segment = {};
  int first;
  /// Zeros follow the segment's bytes.
  uint64_t cells[kThreadCells] = {};
  uint32_t zeroCells = 0;

  __device__ ThreadCells(const ImageView& image, unsigned group)
      : first(int(threadIdx.x) % kSegmentThreads * kThreadCells) {
    const size_t index = size_t(group) * kPngGroupSegments + threadIdx.x / kSegmentThreads;
    if (index < PngSegment::count(image.shape)) segment = PngSegment::at(image.shape, index);
    if (!empty()) filter(image);
    for (int distance = 1; distance < kSegmentThreads; distance *= 2) {
      zeroCells |= __shfl_xor_sync(~0U, zeroCells, distance);
    }
  }

  __device__ bool empty() const { return first * kPngCellBytes >= segment.bytes; }

  __device__ void filter(const ImageView& image) {
    const int pixel = image.shape.pixelBytes();
    const size_t start = segment.offset / kPngCellBytes + first;
    const uint64_t* row = image.row<uint64_t>(segment.y) + start;
    const uint64_t* above = row - image.stride / kPngCellBytes;
    uint64_t here = start == 0 ? 0 : row[-1];
    uint64_t up = start == 0 || segment.y == 0 ? 0 : above[-1];
#pragma unroll
    for (int i = 0; i < kThreadCells; ++i) {
      const uint64_t left = pixelBefore(row[i], here, pixel);
      const uint64_t upBefore = up;
      here = row[i];
      up = segment.y == 0 ? 0 : above[i];
      const uint64_t corner = pixelBefore(up, upBefore, pixel);
      uint64_t cell = 0;
#pragma unroll
      for (int shift = 0; shift < 64; shift += 8) {
        const uint8_t predicted = paethPrediction(left >> shift, up >> shift, corner >> shift);
        cell |= uint64_t(uint8_t((here >> shift) - predicted)) << shift;
      }
      if (image.shape.type == SampleType::U16) cell = swapBytePairs(cell);
      const int bytes = segment.bytes - (first + i) * kPngCellBytes;
      if (bytes < kPngCellBytes) {
        cell &= (uint64_t(1) << (8 * maxOf(bytes, 0))) - 1;
      } else if (cell == 0) {
        zeroCells |= 1U << (first + i);
      }
      cells[i] = cell;
    }
  }

  template <class Visitor>
  __device__ void visit(Visitor& visitor) const {
    if (empty()) return;
#pragma unroll
    for (int i = 0; i < kThreadCells; ++i) visitPngCell(segment, zeroCells, first + i, cells[i], visitor);
  }
};

/// A visitor that calls `take` for every token.
template <class Take>
struct EachToken {
  Take take;

  __device__ void token(int token) { take(token); }
  __device__ void literals(uint32_t word) {
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) take(int(word >> shift & 255));
  }
};

template <class Take>
__device__ void forEachToken(const ThreadCells& own, Take take) {
  EachToken<Take> visitor{take};
  own.visit(visitor);
}

__global__ void __launch_bounds__(kThreads) tallyTokens(const __grid_constant__ PngTallyKernel kernel) {
  __shared__ uint32_t counts[kPngTokens];
  __shared__ uint32_t blockSums[2];
  for (int i = int(threadIdx.x); i < kPngTokens; i += kThreads) counts[i] = 0;
  if (threadIdx.x < 2) blockSums[threadIdx.x] = 0;
  __syncthreads();

  const unsigned number = kernel.batch.jobOfGroup[blockIdx.x];
  const PngJob job = kernel.batch.jobs[number];
  const ThreadCells own(job.source, blockIdx.x - job.firstGroup);
  forEachToken(own, [&](int token) { atomicAdd(&counts[token], 1U); });
  uint32_t sum = 0;
  uint32_t weightedSum = 0;
#pragma unroll
  for (int i = 0; i < 2 * kThreadCells; ++i) {
    const auto word = uint32_t(own.cells[i / 2] >> (i % 2 * 32));
    sum = __dp4a(word, 0x01010101U, sum);
    weightedSum = __dp4a(word, 0x03020100U + 0x01010101U * (own.first * kPngCellBytes + 4 * i), weightedSum);
  }
  AdlerSums sums;
  sums.add(job.source.shape, own.segment, sum, weightedSum);
  sum = sumOverWarp(uint32_t(sums.plain));
  weightedSum = sumOverWarp(uint32_t(sums.weighted));
  if (threadIdx.x % 32 == 0) {
    atomicAdd(&blockSums[0], sum);
    atomicAdd(&blockSums[1], weightedSum);
  }
  __syncthreads();

  PngTally& tally = kernel.tallies[number];
  for (int i = int(threadIdx.x); i < kPngTokens; i += kThreads) {
    if (counts[i] != 0) addAtomically(&tally.counts[i], counts[i]);
  }
  if (threadIdx.x == 0) {
    addAtomically(&tally.sums.plain, blockSums[0]);
    addAtomically(&tally.sums.weighted, blockSums[1]);
  }
}

/// With their padding.
__device__ void copyRows(const ImageView& image, unsigned group, uint8_t* target) {
  const size_t index = size_t(group) * kPngGroupSegments + threadIdx.x / kSegmentThreads;
  if (index >= PngSegment::count(image.shape)) return;
  const PngSegment segment = PngSegment::at(image.shape, index);
  const auto* from = reinterpret_cast<const uint4*>(image.row(segment.y) + segment.offset);
  auto* to = reinterpret_cast<uint4*>(target + segment.y * image.shape.stride() + segment.offset);
  for (int i = int(threadIdx.x) % kSegmentThreads; i * int(sizeof(uint4)) < segment.bytes;
       i += kSegmentThreads)
    to[i] = from[i];
}

__global__ void __launch_bounds__(kThreads) writeCodes(const __grid_constant__ PngCodeKernel kernel) {
  __shared__ DeflateCode codes[kPngTokens];
  const unsigned turn = takeTurn(kernel.batch.turns);
  const unsigned number = kernel.batch.jobOfGroup[turn];
  const PngJob job = kernel.batch.jobs[number];
  const PngCoding& coding = kernel.codings[number];
  const unsigned group = turn - job.firstGroup;
  uint8_t* target = kernel.target + coding.offset;
  if (coding.flat) return copyRows(job.source, group, target);

  for (int i = int(threadIdx.x); i < kPngTokens; i += kThreads) codes[i] = coding.codes[i];
  const ThreadCells own(job.source, group);
  __syncthreads();
  uint32_t bits = 0;
  forEachToken(own, [&](int token) { bits += codes[token].length; });
  const uint64_t start =
      coding.firstBit + sumBefore<kThreads>(bits, kernel.batch.notes + job.firstNote, group);

  // A thread shares its first and last words with its neighbours, hence the atomics.
  uint32_t* to = reinterpret_cast<uint32_t*>(target) + start / 32;
  uint32_t count = start % 32;
  uint64_t pending = 0;
  forEachToken(own, [&](int token) {
    const DeflateCode code = codes[token];
    pending |= uint64_t(code.bits) << count;
    count += code.length;
    if (count < 32) return;
    atomicOr(to++, uint32_t(pending));
    pending >>= 32;
    count -= 32;
  });
  if (pending != 0) atomicOr(to, uint32_t(pending));
}

}  // namespace

void launch(const PngTallyKernel& kernel, CudaStream stream) {
  tallyTokens<<<kernel.batch.groups, kThreads, 0, stream>>>(kernel);
}

void launch(const PngCodeKernel& kernel, CudaStream stream) {
  cudaMemsetAsync(kernel.target, 0, kernel.targetBytes, stream);
  writeCodes<<<kernel.batch.groups, kThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
