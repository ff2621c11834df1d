// The usual search: Harris or Shi-Tomasi on bytes, with suppression. All sums are whole numbers under 2^24,
// which floats hold exactly in any order, so lanes share them freely, and scores stay in registers.
#include "kernels/common/border.hpp"
#include "kernels/common/grid.cuh"
#include "kernels/common/prefix_sum.cuh"
#include "kernels/features/corner_search.cuh"

namespace warpix {
namespace {

// A warp walks down a strip, with a word of pixels in each lane. Its first and last lanes only supply
// neighbours.
constexpr int kLanePixels = 4;
constexpr int kStripRows = 28;
constexpr int kStrips = 4;
constexpr int kByteThreads = 32 * kStrips;
/// A peak depends on pixels this far away.
constexpr int kReach = 3;
/// Of any 2x2 pixels, one at most is a peak.
constexpr int kMostLanePeaks = kLanePixels * kStripRows / 4;

constexpr int kByteStripWidth = 30 * kLanePixels;

/// A lane's pixels in any row, with mirrored borders at the sides.
class LaneReader {
 public:
  __device__ LaneReader(const ImageView& image, int left) : stride_(uint32_t(image.stride)) {
    int columns[kLanePixels];
    int least = INT32_MAX;
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) {
      columns[x] = borderIndex(left + x, image.shape.width, Border::Reflect101);
      least = min(least, columns[x] & ~3);
    }
    words_ = image.data + least;
    asm("" : "+l"(words_));  // Or the compiler takes the sum apart again in every row.
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) selector_ |= (columns[x] - least) << 4 * x;
  }

  /// Mirrored pixels may lie in two words.
  __device__ uint2 load(uint32_t row) const {
    const auto* words = reinterpret_cast<const uint32_t*>(words_ + uint64_t(stride_) * row);
    return {__ldg(words), __ldg(words + 1)};
  }
  __device__ uint32_t pixelsOf(uint2 words) const { return __byte_perm(words.x, words.y, selector_); }

 private:
  uint32_t stride_;
  const uint8_t* words_;
  uint32_t selector_ = 0;
};

/// A lane's values from index 1 on, between the nearest of its neighbours.
template <class T>
struct LaneRow {
  T at[kLanePixels + 2];

  __device__ void fetchNeighbours() {
    at[0] = __shfl_up_sync(~0U, at[kLanePixels], 1);
    at[kLanePixels + 1] = __shfl_down_sync(~0U, at[1], 1);
  }
};

/// Takes rows of pixels, and gives the windows' sums two rows above.
class TensorRows {
 public:
  /// `isOdd` alternates, which lets two rows share a partial sum.
  __device__ void advance(uint32_t word, bool isOdd, StructureTensor (&sums)[kLanePixels]) {
    // Each is the pixel plus 2^15, which the derivatives cancel.
    LaneRow<float> pixels;
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x)
      pixels.at[x + 1] = __uint_as_float(__byte_perm(word, 0x47000000, 0x7604 + 16 * x));
    pixels.fetchNeighbours();
    LaneRow<float> columns[kProducts];
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) {
      const float derived = pixels.at[x + 2] - pixels.at[x];
      const float smoothed = __fmaf_rn(pixels.at[x + 1], 2, pixels.at[x] + pixels.at[x + 2]);
      const float dx = __fmaf_rn(derived_[x].last, 2, derived_[x].earlier + derived);
      const float dy = smoothed - smoothed_[x].earlier;
      derived_[x].push(derived);
      smoothed_[x].push(smoothed);
      const float products[kProducts] = {dx * dx, dx * dy, dy * dy};
#pragma unroll
      for (int i = 0; i < kProducts; ++i) {
        LastTwo& before = products_[i][x];
        columns[i].at[x + 1] = isOdd ? (before.earlier + before.last) + products[i]
                                     : before.earlier + (before.last + products[i]);
        before.push(products[i]);
      }
    }
#pragma unroll
    for (LaneRow<float>& column : columns) column.fetchNeighbours();
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) {
      // Two windows share the sum of the columns that they have in common.
      const auto window = [&](const float* at) {
        return (at[x / 2 * 2 + 1] + at[x / 2 * 2 + 2]) + at[x + x % 2 * 2];
      };
      sums[x] = {window(columns[0].at), window(columns[1].at), window(columns[2].at)};
    }
  }

 private:
  static constexpr int kProducts = 3;
  struct LastTwo {
    float earlier = 0;
    float last = 0;

    __device__ void push(float value) {
      earlier = last;
      last = value;
    }
  };

  LastTwo derived_[kLanePixels];
  LastTwo smoothed_[kLanePixels];
  LastTwo products_[kProducts][kLanePixels];
};

/// Each thread's list, in a column of its own, with a spare place.
struct LanePeaks {
  int scoreBits[(kMostLanePeaks + 1) * kByteThreads];
  /// In row order within the lane's part of the strip.
  uint8_t places[(kMostLanePeaks + 1) * kByteThreads];
};

/// Every thread calls this. Its own list ends before `end`.
__device__ void listPeaks(const CornerSearchKernel& kernel, const LanePeaks& peaks, unsigned end,
                          int strongestBits, CornerTotals& totals, int left, int top) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned count = sumOverWarp(end / kByteThreads);
  CornerKey* keys =
      kernel.keys +
      __shfl_sync(~0U, reserveCorners(*kernel.tally, totals, lane == 0 ? count : 0, strongestBits), 0);
  for (unsigned i = threadIdx.x, active; (active = __ballot_sync(~0U, i < end)) != 0; i += kByteThreads) {
    if (i < end) {
      keys[__popc(active & ~(~0U << lane))] =
          cornerKey(__int_as_float(peaks.scoreBits[i]), left + peaks.places[i] % kLanePixels,
                    top + peaks.places[i] / kLanePixels, kernel.image.shape.width);
    }
    keys += __popc(active);
  }
}

template <CornerMethod kMethod>
__global__ void __launch_bounds__(kByteThreads, 5)
    searchBytes(const __grid_constant__ CornerSearchKernel kernel, TileGrid grid) {
  __shared__ LanePeaks peaks;
  __shared__ CornerTotals totals;
  if (threadIdx.x == 0) totals = {};
  const int2 origin = grid.origin();
  const int column = (int(threadIdx.x % 32) - 1) * kLanePixels;
  const int row = int(threadIdx.x / 32) * kStripRows;
  const int left = origin.x + column;
  const int top = origin.y + row;
  const unsigned ownRows = column >= 0 && column < kByteStripWidth ? kStripRows : 0;
  // Outside the image, scores are 0.
  int columnMasks[kLanePixels];
#pragma unroll
  for (int x = 0; x < kLanePixels; ++x)
    columnMasks[x] = -int(unsigned(left + x) < unsigned(kernel.image.shape.width));
  const LaneReader reader(kernel.image, left);
  const auto rowAt = [&](int y) {
    return borderIndex(top + y, kernel.image.shape.height, Border::Reflect101);
  };
  static_assert(kStripRows + kReach < 32, "each lane knows one row");
  const int rowOfLane = rowAt(int(threadIdx.x % 32));
  uint2 firstRows[kReach + 1];
#pragma unroll
  for (int i = 0; i <= kReach; ++i) firstRows[i] = reader.load(rowAt(i - kReach));
  uint2 nextRow = reader.load(rowAt(1));
  __syncthreads();
  TensorRows tensors;
  StructureTensor sums[kLanePixels];
#pragma unroll
  for (int i = 0; i <= kReach; ++i) tensors.advance(reader.pixelsOf(firstRows[i]), i % 2 != 0, sums);

  // As in isLocalPeak, scores are compared by their bits. A contender has passed all but the row below it.
  int above[kLanePixels] = {};
  int contenders[kLanePixels] = {};
  int strongestBits = 0;
  unsigned end = threadIdx.x;
  const auto searchRow = [&](int y, bool isOdd) {
    const uint32_t pixels = reader.pixelsOf(nextRow);
    nextRow = reader.load(__shfl_sync(~0U, rowOfLane, y + kReach));
    tensors.advance(pixels, isOdd, sums);
    const float scale = unsigned(top + y) < unsigned(kernel.image.shape.height) ? kernel.scale : 0;
    LaneRow<int> scores;
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) {
      // Harris's response is finite, and the bits of a negative one are less than those of 0.
      const float score = kMethod == CornerMethod::Harris ? harrisResponse(sums[x]) * scale
                                                          : fmaxf(shiTomasiResponse(sums[x]) * scale, 0);
      scores.at[x + 1] = __float_as_int(score) & columnMasks[x];
    }
    scores.fetchNeighbours();
    const int toExceed = unsigned(y) < ownRows ? 0 : INT32_MAX;
    int passed[kLanePixels];
#pragma unroll
    for (int x = 0; x < kLanePixels; ++x) {
      const int score = scores.at[x + 1];
      const int highest = max(max(scores.at[x], score), scores.at[x + 2]);
      passed[x] = contenders[x] >= highest ? contenders[x] : 0;
      contenders[x] = (score > max(max(above[x], scores.at[x]), toExceed)) & (score == highest) ? score : 0;
      above[x] = highest;
    }
    // One of two neighbours at most is a peak. Storing either way costs less than a branch.
#pragma unroll
    for (int x = 0; x < kLanePixels; x += 2) {
      const int bits = passed[x] | passed[x + 1];
      peaks.scoreBits[end] = bits;
      peaks.places[end] = uint8_t((y - 1) * kLanePixels + x + (passed[x] == 0));
      end += bits != 0 ? kByteThreads : 0;
      strongestBits = max(strongestBits, bits);
    }
  };
#pragma unroll 3
  for (int y = -1; y <= kStripRows; y += 2) {
    searchRow(y, false);
    searchRow(y + 1, true);
  }
  listPeaks(kernel, peaks, end, strongestBits, totals, left, top);
}

}  // namespace

bool launchOnBytes(const CornerSearchKernel& kernel, CudaStream stream) {
  if (kernel.image.shape.type != SampleType::U8 || kernel.method == CornerMethod::Fast || !kernel.suppress ||
      kernel.region.data != nullptr || kernel.scores.data != nullptr)
    return false;
  const TileGrid grid(kernel.image.shape, kByteStripWidth, kStrips * kStripRows);
  const auto search = kernel.method == CornerMethod::Harris ? searchBytes<CornerMethod::Harris>
                                                            : searchBytes<CornerMethod::ShiTomasi>;
  search<<<grid.blocks, kByteThreads, 0, stream>>>(kernel, grid);
  return true;
}

}  // namespace warpix
