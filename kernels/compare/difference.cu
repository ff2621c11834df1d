#include "kernels/compare/difference.hpp"

namespace warpix {
namespace {

constexpr int kDifferenceWarps = 4;
constexpr int kByteThreads = 512;

/// The square of a float is exact in a double, so fusing changes no sum.
__device__ void addSquare(double& sum, float distance) { sum = fma(double(distance), double(distance), sum); }
__device__ void addSquare(uint64_t& sum, float distance) { sum += uint32_t(distance) * uint32_t(distance); }

/// What one thread finds in its group of columns, which starts at (x, top).
template <class T, int kChannels>
__device__ Difference differenceOfGroup(const DifferenceKernel& kernel, int x, int top) {
  constexpr int kPixels = DifferenceKernel::kGroupWidth;
  struct alignas(kPixels * sizeof(T)) Group {
    T samples[kPixels * kChannels];
  };
  const ImageShape& shape = kernel.first.shape;
  const int bottom = minOf(top + DifferenceKernel::kTileHeight, shape.height);
  Difference found;
  using Sum = std::conditional_t<std::is_same_v<T, float>, double, uint64_t>;
  Sum columns[kPixels * kChannels] = {};
#pragma unroll 4
  for (int y = top; y < bottom; ++y) {
    // The last group of a row may reach past it, but not past the buffer's slack.
    const Group a = kernel.first.row<Group>(y)[x / kPixels];
    const Group b = kernel.second.row<Group>(y)[x / kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      float furthest = 0;
#pragma unroll
      for (int i = pixel * kChannels; i < (pixel + 1) * kChannels; ++i) {
        const float distance = x + pixel < shape.width ? sampleDistance(a.samples[i], b.samples[i]) : 0;
        addSquare(columns[i], distance);
        furthest = maxOf(furthest, distance);
      }
      found.largest = maxOf(found.largest, furthest);
      if (furthest > kernel.tolerance) {
        ++found.differing;
        found.bounds.add({x + pixel, y, x + pixel, y});
      }
    }
  }
  Sum squares = 0;
#pragma unroll
  for (const Sum column : columns) squares += column;
  found.squares = double(squares);
  return found;
}

/// A warp takes a tile.
template <class T, int kChannels>
__global__ void difference(const __grid_constant__ DifferenceKernel kernel) {
  __shared__ alignas(Difference) uint8_t storage[kDifferenceWarps * 32 * sizeof(Difference)];
  Difference* const groups = reinterpret_cast<Difference*>(storage) + threadIdx.y * 32;
  const size_t tile = size_t(blockIdx.x) * kDifferenceWarps + threadIdx.y;
  if (tile >= kernel.tileColumns() * kernel.tileRows()) return;
  const int x = int(tile % kernel.tileColumns()) * DifferenceKernel::kTileWidth +
                int(threadIdx.x) * DifferenceKernel::kGroupWidth;
  const int top = int(tile / kernel.tileColumns()) * DifferenceKernel::kTileHeight;
  groups[threadIdx.x] =
      x < kernel.first.shape.width ? differenceOfGroup<T, kChannels>(kernel, x, top) : Difference();
  __syncwarp();
  if (threadIdx.x != 0) return;
  Difference total;
  for (int group = 0; group < 32; ++group) total.add(groups[group]);
  kernel.tiles[tile] = total;
}

/// A Difference of 8-bit samples, in integers.
struct ByteDifference {
  /// Of a thread's run, which is then whole 16-byte words.
  static constexpr int kRunPixels = 16;

  uint64_t differing = 0;
  uint64_t squares = 0;
  PixelBounds bounds;
  uint32_t largest = 0;

  /// The last run of a row may reach past it, but not past the buffer's slack.
  template <int kChannels>
  __device__ void addRun(const DifferenceKernel& kernel, int run, int y) {
    uint32_t gaps[4 * kChannels];
#pragma unroll
    for (int i = 0; i < kChannels; ++i) {
      const uint4 a = __ldg(kernel.first.row<uint4>(y) + size_t(run) * kChannels + i);
      const uint4 b = __ldg(kernel.second.row<uint4>(y) + size_t(run) * kChannels + i);
      gaps[4 * i] = __vabsdiffu4(a.x, b.x);
      gaps[4 * i + 1] = __vabsdiffu4(a.y, b.y);
      gaps[4 * i + 2] = __vabsdiffu4(a.z, b.z);
      gaps[4 * i + 3] = __vabsdiffu4(a.w, b.w);
    }
    const int x = run * kRunPixels;
    if (const int pixels = kernel.first.shape.width - x; pixels < kRunPixels) {
#pragma unroll
      for (int i = 0; i < 4 * kChannels; ++i)
        gaps[i] &= __funnelshift_lc(~0U, 0, 8 * maxOf(pixels * kChannels - 4 * i, 0));
    }
    uint32_t runSquares = 0;
#pragma unroll
    for (const uint32_t word : gaps) runSquares = __dp4a(word, word, runSquares);
    if (runSquares == 0) return;
    squares += runSquares;
    const auto tolerance = uint32_t(minOf(kernel.tolerance, 255.0F));
    uint32_t over = 0;
#pragma unroll
    for (int pixel = 0; pixel < kRunPixels; ++pixel) {
      uint32_t furthest = 0;
#pragma unroll
      for (int i = pixel * kChannels; i < (pixel + 1) * kChannels; ++i)
        furthest = max(furthest, __byte_perm(gaps[i / 4], 0, 0x4440 + i % 4));
      largest = max(largest, furthest);
      if (furthest > tolerance) over |= 1 << pixel;
    }
    differing += __popc(over);
    if (over != 0) bounds.add({x + __ffs(int(over)) - 1, y, x + 31 - __clz(int(over)), y});
  }

  /// Every lane gets the total of all.
  __device__ void addOtherLanes() {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
      const auto other = [&](auto value) { return __shfl_xor_sync(~0U, value, distance); };
      differing += other(differing);
      squares += other(squares);
      bounds.add({other(bounds.left), other(bounds.top), other(bounds.right), other(bounds.bottom)});
      largest = max(largest, other(largest));
    }
  }
};

/// A block gives one part. The threads of all blocks take the image's runs in turn.
template <int kChannels>
__global__ void __launch_bounds__(kByteThreads, 2)
    differenceOfBytes(const __grid_constant__ DifferenceKernel kernel) {
  constexpr int kWarps = kByteThreads / 32;
  __shared__ alignas(ByteDifference) uint8_t storage[kWarps * sizeof(ByteDifference)];
  auto* const warps = reinterpret_cast<ByteDifference*>(storage);
  const auto runs = divideRoundingUp<unsigned>(kernel.first.shape.width, ByteDifference::kRunPixels);
  const unsigned thread = blockIdx.x * kByteThreads + threadIdx.x, threads = gridDim.x * kByteThreads;
  ByteDifference found;
  for (unsigned run = thread % runs, y = thread / runs; y < unsigned(kernel.first.shape.height);) {
    found.addRun<kChannels>(kernel, int(run), int(y));
    run += threads % runs;
    y += threads / runs + (run >= runs);
    if (run >= runs) run -= runs;
  }
  found.addOtherLanes();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = found;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  found = threadIdx.x < kWarps ? warps[threadIdx.x] : ByteDifference();
  found.addOtherLanes();
  if (threadIdx.x == 0)
    kernel.tiles[blockIdx.x] = {found.differing, found.bounds, float(found.largest), double(found.squares)};
}

}  // namespace

void launch(const DifferenceKernel& kernel, CudaStream stream) {
  const size_t parts = kernel.parts(true);
  withPixelType(kernel.first.shape, [&](auto sample, auto channels) {
    constexpr int kChannels = decltype(channels)::value;
    if constexpr (sizeof sample == 1) {
      differenceOfBytes<kChannels><<<unsigned(parts), kByteThreads, 0, stream>>>(kernel);
    } else {
      const auto blocks = unsigned(divideRoundingUp<size_t>(parts, kDifferenceWarps));
      difference<decltype(sample), kChannels><<<blocks, dim3(32, kDifferenceWarps), 0, stream>>>(kernel);
    }
  });
}

}  // namespace warpix
