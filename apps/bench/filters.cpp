#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "core/error.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/geometry/resize.hpp"

namespace warpix::bench {
namespace {

/// `peerCall` is a function of peers/kernels.py, whose result may be `levels` from ours on average.
void timeFilter(Bench& bench, Stream& stream, const std::string& row, const std::string& peerCall,
                double levels, const std::function<Image(const Image&)>& filter) {
  const std::string name = fmt::format("{} {} u8x3", stream.onGpu() ? "gpu" : "cpu", row);
  bench.attempt(name, [&] {
    const int count = rotationOn(stream);
    const std::vector<Image> sources = noiseImages(stream, {kWidth, kHeight, 3}, count);
    std::vector<Image> results(stream.onGpu() ? count : 1);
    const auto work = [&](int i) { results[i % results.size()] = filter(sources[i]); };
    const double seconds = Bench::time(stream, work, count);
    const size_t bytes = sources[0].shape().storageBytes() + results[0].shape().storageBytes();
    if (stream.onGpu()) return bench.report({name, seconds, "copy", bench.copySeconds(bytes), double(bytes)});

    const PeerRun peer =
        timeInPython(fmt::format("{} {}", peerCall, stream.threads().size()), {sources.data()});
    const double difference = meanDifference(results[0], peer.result);
    if (difference > levels) throw Error("the peer's result differs by {:.1f} levels on average", difference);
    bench.report({name, seconds, peer.name, peer.seconds});
  });
}

void timeResize(Bench& bench, Stream& stream, const char* filterName, ResizeFilter filter, Size size) {
  // Only OpenCV's area filter widens as it shrinks, and its cubic is sharper. Both differ from ours on noise.
  const char* mode = size.width < kWidth ? "area" : "cubic";
  timeFilter(bench, stream, fmt::format("resize {} to {}x{}", filterName, size.width, size.height),
             fmt::format("resize {} {} {}", size.width, size.height, mode), 10,
             [&](const Image& image) { return resize(stream, image, size, filter); });
}

void timeFilters(Bench& bench, Stream& stream) {
  timeResize(bench, stream, "linear", ResizeFilter::Linear, {1000, 562});
  timeResize(bench, stream, "lanczos", ResizeFilter::Lanczos, {1000, 562});
  timeResize(bench, stream, "cubic", ResizeFilter::Cubic, {5120, 2880});
  const Convolution blur = Convolution::gaussian(2);
  timeFilter(bench, stream, "convolve gaussian 2", "gaussian 2", 1,
             [&](const Image& image) { return blur.apply(stream, image); });
  const Convolution sharpen({0, -1, 0, -1, 5, -1, 0, -1, 0}, 3);
  timeFilter(bench, stream, "convolve sharpen 3x3", "sharpen", 0,
             [&](const Image& image) { return sharpen.apply(stream, image); });
}

const Suite kFiltersSuite("filters", [](Bench& bench) {
  if (bench.gpu() != nullptr) timeFilters(bench, *bench.gpu());
  timeFilters(bench, bench.cpu());
});

}  // namespace
}  // namespace warpix::bench
