#include "kernels/common/grid.cuh"
#include "kernels/filters/magnitude.cuh"

namespace warpix {
namespace {

template <class T, int kChannels, int kHeight, int kHalo>
__device__ __forceinline__ Tile<T> loadTile(const ImageView& image, int2 origin) {
  constexpr TileLayout kLayout{kMagnitudeTileWidth, kHalo, kHeight, kHalo};
  __shared__ alignas(kTileChunkBytes) uint8_t shared[kLayout.bytes(kChannels * sizeof(T))];
  if constexpr (kChannels == 3) {
    return cpyG2S2D3ch<T>(shared, kLayout, image, origin, Border::Replicate);
  } else {
    return copyTileToShared<T>(shared, kLayout, image, kChannels, origin, Border::Replicate);
  }
}

template <class T, int kChannels>
__global__ void magnitude(const __grid_constant__ MagnitudeKernel kernel, TileGrid grid) {
  const int2 origin = grid.origin();
  const Tile<T> tile = loadTile<T, kChannels, kMagnitudeTileHeight<T>, 1>(kernel.source.page, origin);
  if (kernel.source.axes == 2) {
    magnitudeOfTile<T, kChannels, 2>(kernel, tile, origin);
  } else {
    magnitudeOfTile<T, kChannels, 3>(kernel, tile, origin);
  }
}

template <class T, int kChannels>
__global__ void fieldLength(const __grid_constant__ FieldLengthKernel kernel, TileGrid grid) {
  const int2 origin = grid.origin();
  fieldLengthOfTile<T, kChannels>(kernel, loadTile<T, kChannels, kMagnitudeStrips, 0>(kernel.source, origin),
                                  origin);
}

}  // namespace

void launch(const MagnitudeKernel& kernel, CudaStream stream) {
  withPixelType(kernel.source.page.shape, [&](auto sample, auto channels) {
    using T = decltype(sample);
    const TileGrid grid(kernel.source.page.shape, kMagnitudeTileWidth, kMagnitudeTileHeight<T>);
    magnitude<T, decltype(channels)::value>
        <<<grid.blocks, dim3(32, kMagnitudeStrips), 0, stream>>>(kernel, grid);
  });
}

void launch(const FieldLengthKernel& kernel, CudaStream stream) {
  const TileGrid grid(kernel.source.shape, kMagnitudeTileWidth, kMagnitudeStrips);
  withSampleType(kernel.source.shape.type, [&](auto sample) {
    using T = decltype(sample);
    const auto function = kernel.source.shape.channels == 2 ? fieldLength<T, 2> : fieldLength<T, 3>;
    function<<<grid.blocks, dim3(32, kMagnitudeStrips), 0, stream>>>(kernel, grid);
  });
}

}  // namespace warpix
