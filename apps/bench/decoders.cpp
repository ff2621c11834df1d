// From files in host memory to pixels on the GPU.
#include <deque>

#include "apps/bench/bench.hpp"
#include "core/error.hpp"
#include "formats/image/image_file.hpp"
#include "tests/support/texture.hpp"

namespace warpix::bench {
namespace {

/// Each channel shows other shapes.
std::string texturedJpeg(ThreadPool& threads, Size size) {
  Image image({size.width, size.height, 3});
  for (int c = 0; c < 3; ++c) {
    const Image grey = test::texturedImage(size.width, size.height, c);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) image.row(y)[3 * x + c] = grey.row(y)[x];
    }
  }
  return encodeImage(image, *findImageFormat("jpg"), threads, {.quality = 90});
}

void reportDecoding(Bench& bench, Size size, int count) {
  const std::string name = fmt::format("gpu decode jpg {}x{}, a batch of {}", size.width, size.height, count);
  if (bench.gpu() == nullptr || !bench.wants(name)) return;
  const std::string file = texturedJpeg(bench.cpu().threads(), size);
  const auto onGpu = [&](int) {
    std::deque<ImageReader> readers;
    std::vector<ImageReader*> batch(count);
    for (ImageReader*& reader : batch)
      reader = &readers.emplace_back(ByteSource(asBytes(file)), ReadOptions{});
    if (!readOnDevice(*bench.gpu(), batch)[0]) throw Error("the file was left to the CPU");
  };
  const auto onCpu = [&](int) { readImage(ByteSource(asBytes(file))); };
  // The host's clock, since the host's share counts and the call waits for the GPU.
  bench.report({name, Bench::time(bench.oneCore(), onGpu, 1) / count, "libjpeg-turbo, one core",
                Bench::time(bench.oneCore(), onCpu, 1)});
}

const Suite kDecodersSuite("decoders", [](Bench& bench) {
  reportDecoding(bench, {500, 375}, 64);
  reportDecoding(bench, {1920, 1080}, 8);
  reportDecoding(bench, {4000, 3000}, 1);
});

}  // namespace
}  // namespace warpix::bench
