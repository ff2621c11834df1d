#include "kernels/common/grid.cuh"
#include "kernels/common/tile.cuh"
#include "tests/kernels/tile_probe.hpp"

namespace warpix::test {
namespace {

template <class T>
__global__ void writeOutTile(TileProbe probe, TileGrid grid, TileLayout layout) {
  extern __shared__ uint4 sharedChunks[];
  const int channels = probe.source.shape.channels;
  const bool firstThread = threadIdx.x + threadIdx.y + threadIdx.z == 0;
  // A cell that the loader misses must not pass on what an earlier block left there.
  if (firstThread) memset(sharedChunks, 0xA5, layout.bytes(probe.source.shape.pixelBytes()));
  __syncthreads();
  const int2 origin = grid.origin();
  const Tile<T> tile =
      channels == 3 ? cpyG2S2D3ch<T>(sharedChunks, layout, probe.source, origin, probe.border)
                    : copyTileToShared<T>(sharedChunks, layout, probe.source, channels, origin, probe.border);
  if (!firstThread) return;
  const int rowSamples = (layout.width + 2 * layout.haloX) * channels;
  for (int row = 0; row < layout.rows(); ++row) {
    T* samples = probe.target.row<T>(origin.y / layout.height * layout.rows() + row) +
                 origin.x / layout.width * rowSamples;
    for (int i = 0; i < rowSamples; ++i) samples[i] = tile.pixel(-layout.haloX, row - layout.haloY)[i];
  }
}

}  // namespace

void launch(const TileProbe& probe, CudaStream stream) {
  const TileLayout layout{probe.tileWidth, probe.haloX, probe.tileHeight, probe.haloY};
  const TileGrid grid(probe.source.shape, layout.width, layout.height);
  const dim3 block(probe.block[0], probe.block[1], probe.block[2]);
  withSampleType(probe.source.shape.type, [&](auto sample) {
    writeOutTile<decltype(sample)>
        <<<grid.blocks, block, layout.bytes(probe.source.shape.pixelBytes()), stream>>>(probe, grid, layout);
  });
}

}  // namespace warpix::test
