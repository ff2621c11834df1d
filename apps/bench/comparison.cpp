// The two reductions of `compare` with their downloads, on images that differ everywhere so that no tile is
// passed over. The rows stand beside a copy of as many bytes.
#include "vision/compare/comparison.hpp"

#include <fmt/core.h>

#include "apps/bench/bench.hpp"
#include "vision/filters/convert.hpp"

namespace warpix::bench {
namespace {

void benchComparisonOn(Bench& bench, Stream& stream, const char* layout, const ImageShape& shape) {
  for (const bool ssim : {false, true}) {
    Row row = {fmt::format("{} compare {} {}", stream.onGpu() ? "gpu" : "cpu", ssim ? "ssim" : "difference",
                           layout)};
    if (!bench.wants(row.name)) continue;
    const int pairs = rotationOn(stream) / 2;
    const std::vector<Image> goldens = noiseImages(stream, shape, pairs);
    std::vector<Image> actuals(pairs);
    for (int i = 0; i < pairs; ++i)
      actuals[i] = mapRange(stream, goldens[i], 0, 1.1 * whiteOf(shape.type), shape.type);
    const IgnoredArea nothing(shape, {});
    const auto measure = [&](int i) {
      if (ssim) {
        measureSimilarity(stream, goldens[i], actuals[i], nothing);
      } else {
        measureDifference(stream, goldens[i], actuals[i]);
      }
    };
    const auto copyOnHost = [&](int i) {
      std::memcpy(actuals[i].row(0), goldens[i].row(0), shape.storageBytes());
    };
    row.seconds = Bench::time(stream, measure, pairs);
    row.peer = stream.onGpu() ? "copy of as many bytes" : "memcpy, one core";
    row.peerSeconds =
        stream.onGpu() ? bench.copySeconds(2 * shape.storageBytes()) : Bench::time(stream, copyOnHost, pairs);
    if (stream.onGpu()) row.bytes = 2.0 * double(shape.storageBytes());
    bench.report(row);
  }
}

void benchComparison(Bench& bench) {
  for (Stream* stream : {bench.gpu(), &bench.cpu()}) {
    if (stream == nullptr) continue;
    benchComparisonOn(bench, *stream, "u8x3", {kWidth, kHeight, 3, SampleType::U8});
    benchComparisonOn(bench, *stream, "f32", {kWidth, kHeight, 1, SampleType::F32});
  }
}

const Suite kComparisonSuite("comparison", benchComparison);

}  // namespace
}  // namespace warpix::bench
