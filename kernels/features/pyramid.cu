#include "kernels/common/grid.cuh"
#include "kernels/features/pyramid.hpp"

namespace warpix {
namespace {

constexpr int kScalePixelsPerThread = 4;

template <class T>
__global__ void scaleLevel(const __grid_constant__ ScaleLevelKernel kernel, TileGrid grid) {
  struct alignas(kScalePixelsPerThread * sizeof(T)) Group {
    T samples[kScalePixelsPerThread];
  };
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x) * kScalePixelsPerThread;
  const int y = origin.y + int(threadIdx.y);
  if (x >= kernel.target.shape.width || y >= kernel.target.shape.height) return;
  const LevelTaps rows = levelTaps(kernel, y, kernel.source.shape.height);
  const T* above = kernel.source.row<T>(rows.first);
  const T* below = kernel.source.row<T>(rows.second);
  Group group;
#pragma unroll
  for (int i = 0; i < kScalePixelsPerThread; ++i) {
    const LevelTaps columns = levelTaps(kernel, x + i, kernel.source.shape.width);
    const int left = mixedLevels<int>(above[columns.first], below[columns.first], rows.share);
    const int right = mixedLevels<int>(above[columns.second], below[columns.second], rows.share);
    group.samples[i] = T(mixedLevels(left, right, columns.share));
  }
  // The last group of a row may end in its padding.
  kernel.target.row<Group>(y)[x / kScalePixelsPerThread] = group;
}

/// A block has one thread per column of its tile and margins. Each blurs its column from registers into
/// shared memory, and then runs of adjacent pixels along the rows.
constexpr int kBlurThreads = 128;
constexpr int kBlurTileHeight = 16;
constexpr int kBlurRun = 4;

template <int Radius>
constexpr int kBlurTileWidth = (kBlurThreads - 2 * Radius) / kBlurRun* kBlurRun;

template <int Radius>
__device__ __forceinline__ float blurAround(const BlurLevelKernel& kernel, const float* centre) {
  float sum = centre[0] * kernel.weights[0];
#pragma unroll
  for (int k = 1; k <= Radius; ++k) sum = withBlurPair(sum, centre[-k] + centre[k], kernel.weights[k]);
  return sum;
}

/// `Radius` may exceed the kernel's, whose further weights are 0.
template <class T, int Radius>
__global__ void __launch_bounds__(kBlurThreads)
    blurLevel(const __grid_constant__ BlurLevelKernel kernel, TileGrid grid) {
  constexpr int kRows = kBlurTileHeight + 2 * Radius;
  constexpr int kRunsPerRow = kBlurTileWidth<Radius> / kBlurRun;
  constexpr int kLoadsPerRun = divideRoundingUp(kBlurRun + 2 * Radius, 4);
  struct alignas(kBlurRun * sizeof(T)) Run {
    T samples[kBlurRun];
  };
  __shared__ float4 tile[kBlurTileHeight][kBlurThreads / 4];
  __shared__ size_t rowOffsets[kRows];
  const int2 origin = grid.origin();
  const ImageShape& shape = kernel.source.shape;
  const auto thread = int(threadIdx.x);

  if (thread < kRows) {
    rowOffsets[thread] =
        borderIndex(origin.y + thread - Radius, shape.height, Border::Reflect101) * kernel.source.stride;
  }
  __syncthreads();

  const uint8_t* top = kernel.source.data +
                       borderIndex(origin.x + thread - Radius, shape.width, Border::Reflect101) * sizeof(T);
  float column[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i) column[i] = float(*reinterpret_cast<const T*>(top + rowOffsets[i]));
#pragma unroll
  for (int i = 0; i < kBlurTileHeight; ++i) {
    reinterpret_cast<float*>(tile[i])[thread] = blurAround<Radius>(kernel, column + Radius + i);
  }
  __syncthreads();

  const int runIndex = thread % 32;
  const int x = origin.x + runIndex * kBlurRun;
  if (runIndex >= kRunsPerRow || x >= shape.width) return;
  for (int i = thread / 32; i < kBlurTileHeight && origin.y + i < shape.height; i += kBlurThreads / 32) {
    float line[4 * kLoadsPerRun];
#pragma unroll
    for (int j = 0; j < kLoadsPerRun; ++j) {
      const float4 values = tile[i][runIndex + j];
      line[4 * j] = values.x;
      line[4 * j + 1] = values.y;
      line[4 * j + 2] = values.z;
      line[4 * j + 3] = values.w;
    }
    Run run;
#pragma unroll
    for (int j = 0; j < kBlurRun; ++j)
      run.samples[j] = toSample<T>(blurAround<Radius>(kernel, line + Radius + j));
    kernel.target.row<Run>(origin.y + i)[x / kBlurRun] = run;
  }
}

template <class T, int Radius>
void launchBlur(const BlurLevelKernel& kernel, CudaStream stream) {
  const TileGrid grid(kernel.target.shape, kBlurTileWidth<Radius>, kBlurTileHeight);
  blurLevel<T, Radius><<<grid.blocks, kBlurThreads, 0, stream>>>(kernel, grid);
}

template <class T>
void launchBlur(const BlurLevelKernel& kernel, CudaStream stream) {
  if (kernel.radius <= 4) return launchBlur<T, 4>(kernel, stream);
  if (kernel.radius <= 7) return launchBlur<T, 7>(kernel, stream);
  launchBlur<T, BlurLevelKernel::kMaxRadius>(kernel, stream);
}

}  // namespace

void launch(const ScaleLevelKernel& kernel, CudaStream stream) {
  const dim3 block(32, 8);
  const TileGrid grid(kernel.target.shape, int(block.x) * kScalePixelsPerThread, int(block.y));
  if (kernel.source.shape.type == SampleType::U8) {
    scaleLevel<uint8_t><<<grid.blocks, block, 0, stream>>>(kernel, grid);
  } else {
    scaleLevel<uint16_t><<<grid.blocks, block, 0, stream>>>(kernel, grid);
  }
}

void launch(const BlurLevelKernel& kernel, CudaStream stream) {
  if (kernel.source.shape.type == SampleType::U8) return launchBlur<uint8_t>(kernel, stream);
  launchBlur<uint16_t>(kernel, stream);
}

}  // namespace warpix
