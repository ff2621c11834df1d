#if WARPIX_WITH_CUDA

#include <random>

#include "tests/kernels/tile_probe.hpp"
#include "tests/support/borders.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

TEST(TileLoader, SetsEveryCellForAnyBlockTileAndImage) {
  WARPIX_NEED_GPU();
  ThreadPool threads(1);
  Stream gpu(threads, openGpuQueue(0));
  std::mt19937 random(3);
  const auto upTo = [&](int most) { return 1 + int(random() % most); };
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    const bool oneDimensional = trial % 4 == 0;
    const int side = trial % 7 == 0 ? 3 : 70;
    const Image image =
        noiseImage({upTo(side), upTo(minOf(side, 20)), upTo(4), kAllSampleTypes[trial % 3]}, trial);
    const Image source = gpu.copyToDevice(image);
    TileProbe probe{.source = source.view(),
                    .tileWidth = random() % 2 == 0 ? 16 * upTo(3) : upTo(50),
                    .tileHeight = oneDimensional ? 1 : upTo(12),
                    .haloX = upTo(7) - 1,
                    .haloY = oneDimensional ? 0 : upTo(5) - 1,
                    .border = Border(trial % 5),
                    .block = {unsigned(upTo(40)), unsigned(upTo(5)), unsigned(upTo(2))}};
    const int cellsWide = probe.tileWidth + 2 * probe.haloX;
    const int cellsHigh = probe.tileHeight + 2 * probe.haloY;
    Image target = gpu.image({divideRoundingUp(image.width(), probe.tileWidth) * cellsWide,
                              divideRoundingUp(image.height(), probe.tileHeight) * cellsHigh,
                              image.channels(), image.type()});
    probe.target = target.view();
    gpu.gpu()->run(TileProbe::kName, [&] { launch(probe, gpu.gpu()->handle()); });
    const auto expected = [&](int x, int y, int c) {
      return paddedSampleAt(image, x / cellsWide * probe.tileWidth + x % cellsWide - probe.haloX,
                            y / cellsHigh * probe.tileHeight + y % cellsHigh - probe.haloY, c, probe.border);
    };
    ASSERT_TRUE(closeTo(gpu.toHost(std::move(target)), expected, 0));
  }
}

}  // namespace
}  // namespace warpix::test

#endif
