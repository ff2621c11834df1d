// Squared differences as |q|^2 + |r|^2 - 2 q.r, with the products from integer tensor cores, which are exact.
// Bits become bytes of 0 or 1, whose squared differences are the Hamming distance.
//
// A warp holds 32 queries in registers, and the block passes tiles of references through shared memory.
// A dot product does not depend on the order of its terms, so each lane takes whole 16-byte pieces of a row,
// and not the scattered words that the instruction's layout describes.
#include "kernels/common/batch.cuh"
#include "kernels/matching/nearest_tensor.cuh"

namespace warpix {
namespace {

constexpr int kTensorThreads = 256;
/// A lane has a share in this many queries, 8 apart. Two of them enter each product.
constexpr int kLaneQueries = 4;
constexpr int kWarpQueries = 8 * kLaneQueries;
constexpr int kBlockQueries = kTensorThreads / 32 * kWarpQueries;
/// A key is (|r|^2 - 2 q.r) * kTile + the reference's place in its tile. For rows of 256 it just fits an int.
constexpr int kTileBits = 7;
constexpr int kTile = 1 << kTileBits;
constexpr int kNoKey = INT32_MAX;

/// Piece `piece` of a row as bytes to multiply, or zeros past the row's end.
__device__ uint4 loadPiece(const NearestKernel& kernel, const uint8_t* row, int piece) {
  if (kernel.cost != MatchCost::DifferingBits) {
    return piece * 16 < kernel.queries.stride ? __ldg(reinterpret_cast<const uint4*>(row) + piece) : uint4{};
  }
  constexpr uint32_t kOnes = 0x01010101;
  const uint32_t bits = __ldg(reinterpret_cast<const uint32_t*>(row) + piece / 2) >> (piece % 2 * 4);
  return {bits & kOnes, bits >> 1 & kOnes, bits >> 2 & kOnes, bits >> 3 & kOnes};
}

__device__ uint32_t withSquaresAdded(uint32_t sum, uint4 piece) {
  sum = __dp4a(piece.x, piece.x, __dp4a(piece.y, piece.y, sum));
  return __dp4a(piece.z, piece.z, __dp4a(piece.w, piece.w, sum));
}

/// Four adjacent lanes share a row.
__device__ uint32_t sumOverRow(uint32_t value) {
  value += __shfl_xor_sync(~0U, value, 1);
  return value + __shfl_xor_sync(~0U, value, 2);
}

/// Adds 32 terms to the products of 16 queries with 8 references. A lane gives two words each of queries
/// lane / 4 (`upper`) and lane / 4 + 8 (`lower`) and of reference lane / 4. It gets those queries' products
/// with references 2 (lane % 4) and the next.
__device__ void addProducts(int2& upperSums, int2& lowerSums, uint2 upper, uint2 lower, uint2 reference) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(upperSums.x), "+r"(upperSums.y), "+r"(lowerSums.x), "+r"(lowerSums.y)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(reference.x), "r"(reference.y));
#else
  const auto quarter = [](int2& sums, uint32_t queryWord, uint32_t referenceWord) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(sums.x), "+r"(sums.y)
        : "r"(queryWord), "r"(referenceWord));
  };
  quarter(upperSums, upper.x, reference.x);
  quarter(lowerSums, lower.x, reference.x);
  quarter(upperSums, upper.y, reference.y);
  quarter(lowerSums, lower.y, reference.y);
#endif
}

template <class Key>
struct LeastTwo {
  Key first;
  Key second;

  __device__ void take(Key key) {
    second = min(second, max(first, key));
    first = min(first, key);
  }
};

/// |r|^2 - 2 q.r in the upper half, and the reference's index in the lower.
using WideKey = long long;
constexpr WideKey kNoWideKey = INT64_MAX;

__device__ WideKey widened(int key, int tileStart) {
  if (key == kNoKey) return kNoWideKey;
  return WideKey(key >> kTileBits) * (WideKey(1) << 32) | uint32_t(tileStart + (key & (kTile - 1)));
}

__device__ Neighbour neighbourOf(WideKey key, uint32_t querySquares) {
  return key == kNoWideKey ? noNeighbour() : Neighbour{double(int(key >> 32) + int(querySquares)), int(key)};
}

/// A row is `kSteps` times 64 bytes, 16 for each of four lanes.
template <int kSteps>
struct ReferenceTile {
  /// The spare 64 bytes put adjacent rows in different banks.
  uint4 pieces[kTile][4 * (kSteps | 1)];
  /// Each key before its product is taken off.
  alignas(8) int keys[kTile];

  __device__ void load(const NearestKernel& kernel, int start, int end) {
    const int quarter = threadIdx.x % 4;
#pragma unroll
    for (int pass = 0; pass < kTile / (kTensorThreads / 4); ++pass) {
      const int place = pass * (kTensorThreads / 4) + threadIdx.x / 4;
      const bool used = start + place < end;
      uint32_t squares = 0;
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const int piece = 4 * step + quarter;
        const uint4 bytes = used ? loadPiece(kernel, kernel.references.row(start + place), piece) : uint4{};
        pieces[place][piece] = bytes;
        squares = withSquaresAdded(squares, bytes);
      }
      squares = sumOverRow(squares);
      if (quarter == 0) keys[place] = used ? int(squares) * kTile + place : kNoKey;
    }
  }

  __device__ void search(const uint4 (&queries)[kLaneQueries][kSteps],
                         LeastTwo<int> (&least)[kLaneQueries]) const {
    const int quarter = threadIdx.x % 4;
#pragma unroll 4
    for (int group = 0; group < kTile; group += 8) {
      int2 products[kLaneQueries] = {};
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const uint4 bytes = pieces[group + threadIdx.x % 32 / 4][4 * step + quarter];
#pragma unroll
        for (int q = 0; q < kLaneQueries; q += 2) {
          const uint4 upper = queries[q][step];
          const uint4 lower = queries[q + 1][step];
          addProducts(products[q], products[q + 1], {upper.x, upper.y}, {lower.x, lower.y},
                      {bytes.x, bytes.y});
          addProducts(products[q], products[q + 1], {upper.z, upper.w}, {lower.z, lower.w},
                      {bytes.z, bytes.w});
        }
      }
      const uint2 base = *reinterpret_cast<const uint2*>(keys + group + 2 * quarter);
#pragma unroll
      for (int q = 0; q < kLaneQueries; ++q) {
        // Unsigned, because the term may wrap where the key does not.
        least[q].take(int(base.x - uint32_t(products[q].x) * (2 * kTile)));
        least[q].take(int(base.y - uint32_t(products[q].y) * (2 * kTile)));
      }
    }
  }
};

/// The block takes kBlockQueries queries from `blockStart` on through its part of the references.
template <int kSteps>
__device__ __forceinline__ void searchBlock(const NearestKernel& kernel, unsigned blockStart) {
  __shared__ ReferenceTile<kSteps> tile;
  const int firstQuery = blockStart + threadIdx.x / 32 * kWarpQueries + threadIdx.x % 32 / 4;
  uint4 queries[kLaneQueries][kSteps];
  LeastTwo<WideKey> nearest[kLaneQueries];
#pragma unroll
  for (int q = 0; q < kLaneQueries; ++q) {
    const uint8_t* row = kernel.query(minOf(firstQuery + 8 * q, kernel.queries.count - 1));
#pragma unroll
    for (int step = 0; step < kSteps; ++step)
      queries[q][step] = loadPiece(kernel, row, 4 * step + threadIdx.x % 4);
    nearest[q] = {kNoWideKey, kNoWideKey};
  }

  const int2 range = referencesOfPart(kernel, kTile);
  for (int start = range.x; start < range.y; start += kTile) {
    __syncthreads();
    tile.load(kernel, start, range.y);
    __syncthreads();
    LeastTwo<int> least[kLaneQueries];
#pragma unroll
    for (auto& pair : least) pair = {kNoKey, kNoKey};
    tile.search(queries, least);
#pragma unroll
    for (int q = 0; q < kLaneQueries; ++q) {
      if (least[q].first >> kTileBits >= int(nearest[q].second >> 32)) continue;
      nearest[q].take(widened(least[q].first, start));
      nearest[q].take(widened(least[q].second, start));
    }
  }

#pragma unroll
  for (int q = 0; q < kLaneQueries; ++q) {
    uint32_t squares = 0;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) squares = withSquaresAdded(squares, queries[q][step]);
    squares = sumOverRow(squares);
#pragma unroll
    for (int distance = 1; distance <= 2; ++distance) {
      const LeastTwo<WideKey> own = nearest[q];
      nearest[q].take(__shfl_xor_sync(~0U, own.first, distance));
      nearest[q].take(__shfl_xor_sync(~0U, own.second, distance));
    }
    if (threadIdx.x % 4 != 0 || firstQuery + 8 * q >= kernel.queries.count) continue;
    Neighbour* heap = kernel.heap(firstQuery + 8 * q, blockIdx.y);
    heap[kernel.k - 1] = neighbourOf(nearest[q].first, squares);
    if (kernel.k == 2) heap[0] = neighbourOf(nearest[q].second, squares);
  }
}

template <int kSteps>
__global__ void __launch_bounds__(kTensorThreads, 2)
    nearestByProducts(const __grid_constant__ NearestKernel kernel) {
  searchBlock<kSteps>(kernel, blockIdx.x * kBlockQueries);
}

template <int kSteps, class Table>
__global__ void __launch_bounds__(kTensorThreads, 2) nearestOfBatch(const __grid_constant__ Table table) {
  const auto [item, origin] = table.blockTile();
  searchBlock<kSteps>(item.kernel, origin.x);
}

/// The `kSteps` that a search takes, or 0 if tensor cores cannot do it.
int stepsFor(const NearestKernel& kernel) {
  const size_t bytes = kernel.queries.stride * (kernel.cost == MatchCost::DifferingBits ? 8 : 1);
  if (kernel.queries.type != SampleType::U8 || kernel.cost == MatchCost::AbsoluteDifferences ||
      kernel.k > 2 || bytes > 256) {
    return 0;
  }
  return bytes <= 128 ? 2 : 4;
}

}  // namespace

bool launchOnTensorCores(const NearestKernel& kernel, CudaStream stream) {
  const int steps = stepsFor(kernel);
  if (steps == 0) return false;
  const dim3 blocks(divideRoundingUp(kernel.queries.count, kBlockQueries), kernel.parts);
  (steps == 2 ? nearestByProducts<2> : nearestByProducts<4>)<<<blocks, kTensorThreads, 0, stream>>>(kernel);
  return true;
}

bool launchOnTensorCores(Batch<NearestKernel> batch, CudaStream stream) {
  std::vector<BatchItem<NearestKernel>> items;
  for (const NearestKernel& kernel : batch.kernels) {
    if (stepsFor(kernel) == 0) return false;
    items.push_back({kernel, TileGrid({kernel.queries.count, 1}, kBlockQueries, 1)});
  }
  launchByVariant(std::move(items), stepsFor, [&](const auto& table, const NearestKernel& kernel) {
    if (stepsFor(kernel) == 2) {
      nearestOfBatch<2><<<table.blocks, kTensorThreads, 0, stream>>>(table);
    } else {
      nearestOfBatch<4><<<table.blocks, kTensorThreads, 0, stream>>>(table);
    }
  });
  return true;
}

}  // namespace warpix
