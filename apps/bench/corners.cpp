#include "vision/features/corners.hpp"

#include "apps/bench/bench.hpp"
#include "apps/bench/npp.hpp"
#include "apps/bench/python_peer.hpp"
#include "kernels/common/hash.hpp"

namespace warpix::bench {
namespace {

/// NPP's response alone, by 3x3 Sobel derivatives and a 3x3 window.
double nppHarrisSeconds(Stream& stream, const std::vector<Image>& images) {
  constexpr int kSobelFilter = 0;
  constexpr int kMask3x3 = 200;
  constexpr int kReplicate = 2;
  const npp::Size size = {kWidth, kHeight};
  int scratchBytes = 0;
  npp::call(npp::find("nppiFilterHarrisCornersBorderGetBufferSize"), size, &scratchBytes);
  const Buffer scratch = stream.array<uint8_t>(scratchBytes);
  const std::vector<Image> responses = noiseImages(stream, {kWidth, kHeight, 1, SampleType::F32});
  void* harris = npp::find("nppiFilterHarrisCornersBorder_8u32f_C1R_Ctx");
  const npp::Context context = npp::contextOf(stream);
  return Bench::time(stream, [&](int i) {
    const ImageView source = images[i].view();
    const ImageView target = responses[i].view();
    npp::call(harris, source.data, int(source.stride), size, npp::Point{0, 0}, target.data,
              int(target.stride), size, kSobelFilter, kMask3x3, kMask3x3, 0.04F, 1.0F, kReplicate,
              scratch.data(), context);
  });
}

/// Noise is the hardest case here: about one pixel in fifteen survives suppression and is listed.
void cornersOnGpu(Bench& bench) {
  const std::string searchRow = "gpu corners harris with suppression";
  const std::string wholeRow = "gpu corners harris to sorted host list";
  if (bench.gpu() == nullptr || !(bench.wants(searchRow) || bench.wants(wholeRow))) return;
  Stream& stream = *bench.gpu();
  const std::vector<Image> images = noiseImages(stream, {kWidth, kHeight});
  const double peerSeconds = nppHarrisSeconds(stream, images);
  if (bench.wants(searchRow)) {
    const double seconds = Bench::time(stream, [&](int i) { queueCornerSearch(stream, images[i], {}); });
    bench.report({searchRow, seconds, "NPP, response alone", peerSeconds, double(kWidth) * kHeight});
  }
  if (bench.wants(wholeRow)) {
    const double seconds = Bench::time(stream, [&](int i) { findCorners(stream, images[i]); });
    bench.report({wholeRow, seconds, "NPP, response alone", peerSeconds});
  }
}

/// Slanted tiles of random greys under faint noise. Pure noise would charge OpenCV for sorting its many
/// peaks.
Image tiledScene() {
  Image image({kWidth, kHeight});
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const uint64_t tile = hashOf((4 * x + y) / 96, (4 * y + kWidth - x) / 96);
      image.row(y)[x] = uint8_t(tile % 248 + hashOf(1, y * kWidth + x) % 8);
    }
  }
  return image;
}

/// OpenCV does most of this work on one thread, so both sides get one.
void cornersOnCpu(Bench& bench, const std::string& methodName, CornerMethod method) {
  const std::string name = "cpu corners " + methodName + ", one core";
  bench.attempt(name, [&] {
    const Image image = tiledScene();
    const CornerOptions options{method};
    std::vector<Corner> corners;
    const double seconds = Bench::time(
        bench.oneCore(), [&](int) { corners = findCorners(bench.oneCore(), image, options); }, 1);
    const PeerRun peer = timeInPython(fmt::format("corners {} {}", methodName, options.maxCount), {&image});
    std::vector<Point> points(corners.size());
    for (size_t i = 0; i < corners.size(); ++i) points[i] = {corners[i].x, corners[i].y};
    checkSamePoints(points, peer.result, 0.9);
    bench.report({name, seconds, peer.name, peer.seconds});
  });
}

const Suite kCornersSuite("corners", [](Bench& bench) {
  cornersOnGpu(bench);
  cornersOnCpu(bench, "harris", CornerMethod::Harris);
  cornersOnCpu(bench, "shi-tomasi", CornerMethod::ShiTomasi);
  cornersOnCpu(bench, "fast", CornerMethod::Fast);
});

}  // namespace
}  // namespace warpix::bench
