#include "kernels/features/launch_tables.cuh"
#include "kernels/features/orb.hpp"

namespace warpix {
namespace {

/// A block finds the strengths of a square of pixels, and the peaks among all but its outermost.
constexpr int kOrbSquare = 32;
constexpr int kOrbTile = kOrbSquare - 2;
constexpr int kOrbBlockRows = 8;
/// Peaks are never adjacent, which bounds their number.
constexpr int kOrbMostPeaks = kOrbTile * kOrbTile / 4;
constexpr int kOrbKeypointsPerBlock = 4;

__device__ int strengthAt(const uint8_t* pixel, ptrdiff_t pitch) {
  if (!mayBeFastCorner(pixel, pitch, int(kOrbThreshold))) return 0;
  int circle[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) circle[i] = pixel[fastCircleOffset(i, pitch)];
  return orbStrength<int>(*pixel, circle, kOrbThreshold);
}

__device__ OrbTensor tensorAt(const uint8_t* pixel, ptrdiff_t pitch) {
  OrbTensor sums;
  for (int y = 0; y < kOrbWindow; ++y) {
#pragma unroll
    for (int x = 0; x < kOrbWindow; ++x) {
      const uint8_t* middle = pixel + (y - kOrbWindow / 2) * pitch + x - kOrbWindow / 2;
      int around[3][3];
#pragma unroll
      for (int i = 0; i < 9; ++i) around[i / 3][i % 3] = middle[(i / 3 - 1) * pitch + i % 3 - 1];
      addSobelProducts(around[0], around[1], around[2], orbWindowWeight(x) * orbWindowWeight(y), sums.xx,
                       sums.xy, sums.yy);
    }
  }
  return sums;
}

__global__ void __launch_bounds__(kOrbSquare* kOrbBlockRows)
    detectOrb(const __grid_constant__ LevelTable<OrbDetectKernel> table) {
  __shared__ uint8_t strengths[kOrbSquare * kOrbSquare];
  __shared__ uint16_t peaks[kOrbMostPeaks];
  __shared__ unsigned peakCount;
  const auto [item, origin] = table.blockTile();
  const OrbDetectKernel& kernel = item.kernel;
  const ImageView image = kernel.level.image;
  const auto pitch = ptrdiff_t(image.stride);
  const int left = origin.x + kOrbMargin - 1;
  const int top = origin.y + kOrbMargin - 1;
  // From the square's corner, the first column and row that lie in the far margins.
  const int right = image.shape.width - kOrbMargin - left;
  const int bottom = image.shape.height - kOrbMargin - top;
  const auto x = int(threadIdx.x);
  const unsigned thread = threadIdx.y * kOrbSquare + threadIdx.x;

  if (thread == 0) peakCount = 0;
  for (auto y = int(threadIdx.y); y < kOrbSquare; y += kOrbBlockRows) {
    strengths[y * kOrbSquare + x] =
        x <= right && y <= bottom ? strengthAt(image.row(top + y) + left + x, pitch) : 0;
  }
  __syncthreads();

  for (int y = int(threadIdx.y) + 1; y <= kOrbTile && y < bottom; y += kOrbBlockRows) {
    const int index = y * kOrbSquare + x;
    if (x < 1 || x > kOrbTile || x >= right || strengths[index] == 0) continue;
    int around[9];
#pragma unroll
    for (int i = 0; i < 9; ++i) around[i] = strengths[index + (i / 3 - 1) * kOrbSquare + i % 3 - 1];
    if (orbPeak(around, 1) != 0) peaks[atomicAdd(&peakCount, 1)] = uint16_t(index);
  }
  __syncthreads();

  if (thread >= peakCount) return;
  const int index = peaks[thread];
  const int column = left + index % kOrbSquare;
  const int row = top + index / kOrbSquare;
  addOrbCandidate(kernel, column, row, strengths + index, kOrbSquare,
                  tensorAt(image.row(row) + column, pitch));
}

/// A warp describes a candidate. A lane sums one column of the disc, and makes one byte.
__global__ void __launch_bounds__(32 * kOrbKeypointsPerBlock)
    describeOrb(const __grid_constant__ ImageTable<OrbDescribeKernel, sizeof(OrbPattern)> table,
                const __grid_constant__ OrbPattern points) {
  const OrbDescribeKernel& kernel = table.own();
  __shared__ OrbPattern pattern;
  for (unsigned i = threadIdx.y * 32 + threadIdx.x; i < 2 * kOrbBits; i += 32 * kOrbKeypointsPerBlock) {
    pattern.x[i] = points.x[i];
    pattern.y[i] = points.y[i];
  }
  __syncthreads();
  const size_t index = size_t(blockIdx.x) * kOrbKeypointsPerBlock + threadIdx.y;
  if (index == 0 && threadIdx.x == 0) kernel.chosen.tally->keypoints = kernel.count();
  if (index >= kernel.count()) return;
  const OrbPatch patch = orbPatch(kernel, kernel.chosen.sorted[index]);
  const auto lane = int(threadIdx.x);

  int momentX = 0;
  int momentY = 0;
  for (int dx = lane - kOrbRadius, dy = -kOrbRadius; dy <= kOrbRadius; ++dy) {
    const int weighted = orbDiscWeight(dx, dy) * patch.centre[dy * patch.pitch + dx];
    momentX += dx * weighted;
    momentY += dy * weighted;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    momentX += __shfl_xor_sync(0xFFFFFFFF, momentX, distance);
    momentY += __shfl_xor_sync(0xFFFFFFFF, momentY, distance);
  }
  const float degrees = orbAngle(momentX, momentY);
  if (lane == 0) kernel.chosen.keypoints[index] = oriented(kernel.chosen.sorted[index], degrees);

  const SineCosine<float> turn = sinCosDegrees(degrees);
  const auto pixel = [&](int point) {
    int column = 0;
    int row = 0;
    rotateOrbPoint(patch, turn, pattern.x[point], pattern.y[point], column, row);
    return patch.centre[row * patch.pitch + column];
  };
  unsigned bits = 0;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit)
    bits |= unsigned(pixel(16 * lane + 2 * bit) < pixel(16 * lane + 2 * bit + 1)) << bit;
  kernel.chosen.descriptors[index * kOrbBytes + lane] = uint8_t(bits);
}

}  // namespace

void launch(Batch<OrbDetectKernel> batch, CudaStream stream) {
  std::vector<BatchItem<OrbDetectKernel>> levels;
  for (const OrbDetectKernel& kernel : batch.kernels) {
    const ImageShape& shape = kernel.level.image.shape;
    levels.push_back({kernel, TileGrid({shape.width - 2 * kOrbMargin, shape.height - 2 * kOrbMargin},
                                       kOrbTile, kOrbTile)});
  }
  launchOnLevels(detectOrb, levels, dim3(kOrbSquare, kOrbBlockRows), stream);
}

void launch(Batch<OrbDescribeKernel> batch, CudaStream stream) {
  const auto blocksOf = [](const auto& kernel) {
    return divideRoundingUp<uint32_t>(kernel.chosen.limit, kOrbKeypointsPerBlock);
  };
  launchOnImages(describeOrb, batch, blocksOf, dim3(32, kOrbKeypointsPerBlock), stream,
                 *batch.kernels.front().pattern);
}

}  // namespace warpix
