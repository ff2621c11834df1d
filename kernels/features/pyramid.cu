#include <map>

#include "kernels/features/launch_tables.cuh"
#include "kernels/features/pyramid.hpp"

namespace warpix {
namespace {

/// Adjacent samples that are stored at once. The last of a row may end in its padding.
template <class T, int kCount>
struct alignas(kCount * sizeof(T)) SampleRun {
  T samples[kCount];
};

/// A thread makes a square of this side.
constexpr int kScaleSide = 4;

template <class T>
__global__ void scaleLevel(const __grid_constant__ LevelTable<ScaleLevelKernel> table) {
  const auto [item, origin] = table.blockTile();
  const ScaleLevelKernel& kernel = item.kernel;
  const int x = origin.x + int(threadIdx.x) * kScaleSide;
  const int top = origin.y + int(threadIdx.y) * kScaleSide;
  if (x >= kernel.target.shape.width) return;
  LevelTaps columns[kScaleSide];
#pragma unroll
  for (int i = 0; i < kScaleSide; ++i) columns[i] = levelTaps(kernel, x + i, kernel.source.shape.width);
  SampleRun<T, kScaleSide> runs[kScaleSide];
#pragma unroll
  for (int y = 0; y < kScaleSide; ++y) {
    const LevelTaps rows = levelTaps(kernel, top + y, kernel.source.shape.height);
#pragma unroll
    for (int i = 0; i < kScaleSide; ++i) {
      // Past a row's last sample, the second has no share.
      const T* above = kernel.source.row<T>(rows.first) + columns[i].first;
      const T* below = kernel.source.row<T>(rows.second) + columns[i].first;
      runs[y].samples[i] = T(mixedLevels(mixedLevels<int>(above[0], below[0], rows.share),
                                         mixedLevels<int>(above[1], below[1], rows.share), columns[i].share));
    }
  }
#pragma unroll
  for (int y = 0; y < kScaleSide; ++y) {
    if (top + y < kernel.target.shape.height)
      kernel.target.row<SampleRun<T, kScaleSide>>(top + y)[x / kScaleSide] = runs[y];
  }
}

/// The same for SIFT's first level, where a thread makes twice that side from a square and the pixels around
/// it.
__global__ void doubleLevel(const __grid_constant__ LevelTable<ScaleLevelKernel> table) {
  const auto [item, origin] = table.blockTile();
  const ScaleLevelKernel& kernel = item.kernel;
  const int left = origin.x + int(threadIdx.x) * kScaleSide;
  const int top = origin.y + int(threadIdx.y) * kScaleSide;
  const ImageShape& shape = kernel.source.shape;
  if (left >= shape.width) return;
  int samples[kScaleSide + 2][kScaleSide + 2];
#pragma unroll
  for (int y = 0; y < kScaleSide + 2; ++y) {
    const uint16_t* row = kernel.source.row<uint16_t>(clampTo(top + y - 1, 0, shape.height - 1));
#pragma unroll
    for (int x = 0; x < kScaleSide + 2; ++x) samples[y][x] = row[clampTo(left + x - 1, 0, shape.width - 1)];
  }
  const auto shareOf = [](int index) { return index % 2 == 0 ? 192 : 64; };
#pragma unroll
  for (int y = 0; y < 2 * kScaleSide; ++y) {
    const auto column = [&](int x) {
      return mixedLevels(samples[(y + 1) / 2][x], samples[(y + 1) / 2 + 1][x], shareOf(y));
    };
    SampleRun<uint16_t, 2 * kScaleSide> run;
#pragma unroll
    for (int x = 0; x < 2 * kScaleSide; ++x)
      run.samples[x] = uint16_t(mixedLevels(column((x + 1) / 2), column((x + 1) / 2 + 1), shareOf(x)));
    if (top + y / 2 < shape.height) kernel.target.row<decltype(run)>(2 * top + y)[left / kScaleSide] = run;
  }
}

bool doubles(const ScaleLevelKernel& kernel) {
  const ImageShape& shape = kernel.source.shape;
  return shape.type == SampleType::U16 && kernel.origin == -ScaleLevelKernel::kUnit / 4 &&
         kernel.step == ScaleLevelKernel::kUnit / 2 && kernel.target.shape.width == 2 * shape.width &&
         kernel.target.shape.height == 2 * shape.height;
}

// A thread blurs two columns of a tile and its margins from registers into shared memory, and then runs of
// adjacent pixels along the rows.
constexpr int kBlurThreads = 128;
constexpr int kBlurColumns = 2 * kBlurThreads;
constexpr int kBlurTileHeight = 24;
constexpr int kBlurRun = 8;

template <int Radius>
constexpr int kBlurMargin = roundUpTo(Radius, 4);
template <int Radius>
constexpr int kBlurTileWidth = kBlurColumns - 2 * kBlurMargin<Radius>;

/// The odd length puts the runs of two adjacent rows in different banks.
using BlurLine = float4[kBlurColumns / 4 + 1];

// Samples are not converted: their bits are the subnormal floats of 2^-149 times their values. With the first
// weights scaled up, every product and sum is exactly 2^-23 times the formula's.
constexpr float kFirstWeightScale = 0x1p126F;
constexpr float kSumScale = 0x1p23F;

/// toSample of a blurred value, which needs no limits.
template <class T>
__device__ T roundedSum(float sum) {
  return T(__float_as_uint(__fadd_rd(__fmaf_rn(sum, kSumScale, 0.5F), 0x1p23F)));
}

/// Columns x and x + 1 from row `top` down, in the low and the next bits of a word.
template <class T, int Rows>
__device__ __forceinline__ void loadColumnPairs(const ImageView& image, int x, int top,
                                                uint32_t (&pairs)[Rows]) {
  using Pair = std::conditional_t<sizeof(T) == 1, uint16_t, uint32_t>;
  const ImageShape& shape = image.shape;
  const auto stride = uint32_t(image.stride);
  const bool rowsInside = top >= 0 && top + Rows <= shape.height;
  if (__all_sync(~0U, rowsInside && x >= 0 && x + 1 < shape.width)) {
    const uint8_t* first = image.row(top) + x * sizeof(T);
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      pairs[i] = __ldg(reinterpret_cast<const Pair*>(first + uint64_t(stride) * i));
    return;
  }
  const int lane = int(threadIdx.x % 32);
  const int rows[2] = {borderIndex(top + lane, shape.height, Border::Reflect101),
                       borderIndex(top + lane + 32, shape.height, Border::Reflect101)};
  const uint8_t* left = image.data + borderIndex(x, shape.width, Border::Reflect101) * sizeof(T);
  const uint8_t* right = image.data + borderIndex(x + 1, shape.width, Border::Reflect101) * sizeof(T);
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    const uint64_t offset = uint64_t(stride) * uint32_t(__shfl_sync(~0U, rows[i / 32], i % 32));
    pairs[i] = __ldg(reinterpret_cast<const T*>(left + offset)) |
               uint32_t(__ldg(reinterpret_cast<const T*>(right + offset))) << 8 * sizeof(T);
  }
}

template <class T, int Radius>
__device__ __forceinline__ void blurColumns(const BlurLevelKernel& kernel, int2 origin, BlurLine* tile) {
  constexpr int kRows = kBlurTileHeight + 2 * Radius;
  uint32_t pairs[kRows];
  loadColumnPairs<T>(kernel.source, origin.x - kBlurMargin<Radius> + 2 * int(threadIdx.x), origin.y - Radius,
                     pairs);
  float weights[Radius + 1];
#pragma unroll
  for (int k = 0; k <= Radius; ++k) weights[k] = kernel.weights[k] * kFirstWeightScale;
  float left[kRows];
  float right[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    left[i] = __uint_as_float(T(pairs[i]));
    right[i] = __uint_as_float(pairs[i] >> 8 * sizeof(T));
  }
#pragma unroll
  for (int i = 0; i < kBlurTileHeight; ++i) {
    reinterpret_cast<float2*>(tile[i])[threadIdx.x] = {blurredAt<Radius>(weights, left + Radius + i),
                                                       blurredAt<Radius>(weights, right + Radius + i)};
  }
}

template <class T, int Radius>
__device__ __forceinline__ void blurRows(const BlurLevelKernel& kernel, int2 origin, const BlurLine* tile) {
  constexpr int kLoads = (kBlurRun + 2 * kBlurMargin<Radius>) / 4;
  const int run = int(threadIdx.x / 2 % 32);
  const int x = origin.x + run * kBlurRun;
  if (run * kBlurRun >= kBlurTileWidth<Radius> || x >= kernel.target.shape.width) return;
  float weights[Radius + 1];
#pragma unroll
  for (int k = 0; k <= Radius; ++k) weights[k] = kernel.weights[k];
  const int rows = minOf(kBlurTileHeight, kernel.target.shape.height - origin.y);
  const ImageView target = kernel.target;
  const ImageView halved = kernel.halved;
#pragma unroll 1
  for (int i = int(threadIdx.x / 64 * 2 + threadIdx.x % 2); i < rows; i += kBlurThreads / 32) {
    alignas(float4) float line[4 * kLoads];
#pragma unroll
    for (int j = 0; j < kLoads; ++j) reinterpret_cast<float4*>(line)[j] = tile[i][run * (kBlurRun / 4) + j];
    SampleRun<T, kBlurRun> all;
    SampleRun<T, kBlurRun / 2> even;
#pragma unroll
    for (int j = 0; j < kBlurRun; ++j) {
      all.samples[j] = roundedSum<T>(blurredAt<Radius>(weights, line + kBlurMargin<Radius> + j));
      if (j % 2 == 0) even.samples[j / 2] = all.samples[j];
    }
    target.row<decltype(all)>(origin.y + i)[x / kBlurRun] = all;
    if (halved.data != nullptr && i % 2 == 0)
      halved.row<decltype(even)>((origin.y + i) / 2)[x / kBlurRun] = even;
  }
}

/// `Radius` may exceed the kernel's, whose further weights are 0.
template <class T, int Radius>
__global__ void __launch_bounds__(kBlurThreads)
    blurLevel(const __grid_constant__ LevelTable<BlurLevelKernel> table) {
  __shared__ BlurLine tile[kBlurTileHeight];
  const auto [item, origin] = table.blockTile();
  blurColumns<T, Radius>(item.kernel, origin, tile);
  __syncthreads();
  blurRows<T, Radius>(item.kernel, origin, tile);
}

struct BlurVariant {
  void (*function)(LevelTable<BlurLevelKernel>);
  int tileWidth;
};

/// The first of these radii that is large enough.
template <class T, int Radius, int... Larger>
BlurVariant blurVariant(int radius) {
  if constexpr (sizeof...(Larger) != 0) {
    if (radius > Radius) return blurVariant<T, Larger...>(radius);
  }
  return {blurLevel<T, Radius>, kBlurTileWidth<Radius>};
}

}  // namespace

void launch(Batch<ScaleLevelKernel> batch, CudaStream stream) {
  const dim3 block(32, 4);
  std::map<void (*)(LevelTable<ScaleLevelKernel>), std::vector<BatchItem<ScaleLevelKernel>>> groups;
  for (const ScaleLevelKernel& kernel : batch.kernels) {
    const TileGrid grid((doubles(kernel) ? kernel.source : kernel.target).shape, int(block.x) * kScaleSide,
                        int(block.y) * kScaleSide);
    const auto function = doubles(kernel)                              ? doubleLevel
                          : kernel.source.shape.type == SampleType::U8 ? scaleLevel<uint8_t>
                                                                       : scaleLevel<uint16_t>;
    groups[function].push_back({kernel, grid});
  }
  for (const auto& [function, levels] : groups) launchOnLevels(function, levels, block, stream);
}

void launch(Batch<BlurLevelKernel> batch, CudaStream stream) {
  constexpr int kLargest = BlurLevelKernel::kMaxRadius;
  std::map<decltype(BlurVariant::function), std::vector<BatchItem<BlurLevelKernel>>> groups;
  for (const BlurLevelKernel& kernel : batch.kernels) {
    // The radii of ORB and of SIFT.
    const BlurVariant variant = kernel.source.shape.type == SampleType::U8
                                    ? blurVariant<uint8_t, 3, kLargest>(kernel.radius)
                                    : blurVariant<uint16_t, 4, 5, 7, kLargest>(kernel.radius);
    groups[variant.function].push_back(
        {kernel, TileGrid(kernel.target.shape, variant.tileWidth, kBlurTileHeight)});
  }
  for (const auto& [function, levels] : groups) launchOnLevels(function, levels, kBlurThreads, stream);
}

}  // namespace warpix
