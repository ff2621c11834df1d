#include <cmath>

#include "apps/bench/bench.hpp"
#include "apps/bench/npp.hpp"
#include "apps/bench/python_peer.hpp"
#include "core/error.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/geometry/resize.hpp"

namespace warpix::bench {
namespace {

/// Each peer's result may be so many levels from ours on average.
struct FilterPeers {
  /// A function of peers/kernels.py.
  std::string call;
  double levels;
  std::string nppName;
  std::function<npp::Filter(Stream&)> npp;
  double nppLevels;
};

void timeFilter(Bench& bench, Stream& stream, const std::string& row, const FilterPeers& peers,
                const std::function<Image(const Image&)>& filter) {
  const std::string name = fmt::format("{} {} u8x3", stream.onGpu() ? "gpu" : "cpu", row);
  bench.attempt(name, [&] {
    const int count = rotationOn(stream);
    const std::vector<Image> sources = noiseImages(stream, {kWidth, kHeight, 3}, count);
    std::vector<Image> results(stream.onGpu() ? count : 1);
    const auto work = [&](int i) { results[i % results.size()] = filter(sources[i]); };
    const double seconds = Bench::time(stream, work, count);
    const Image ours = stream.toHost(std::move(results[0]));
    const auto check = [&](const Image& theirs, double levels) {
      const double difference = meanDifference(ours, theirs);
      if (difference > levels)
        throw Error("the peer's result differs by {:.1f} levels on average", difference);
    };
    if (!stream.onGpu()) {
      const PeerRun peer =
          timeInPython(fmt::format("{} {}", peers.call, stream.threads().size()), {sources.data()});
      check(peer.result, peers.levels);
      return bench.report({name, seconds, peer.name, peer.seconds});
    }
    results[0] = stream.image(ours.shape());
    stream.zero(results[0].row(0), ours.shape().storageBytes());
    const npp::Filter call = peers.npp(stream);
    const double peerSeconds =
        Bench::time(stream, [&](int i) { call(sources[i].view(), results[i].view()); });
    check(stream.toHost(std::move(results[0])), peers.nppLevels);
    const size_t bytes = sources[0].shape().storageBytes() + ours.shape().storageBytes();
    bench.report({name, seconds, peers.nppName, peerSeconds, double(bytes)});
  });
}

/// This function of NPP aligns the centres of pixels as we do, and is as fast as nppiResize.
npp::Filter nppResize(Stream& stream, int interpolation) {
  return [=, context = npp::contextOf(stream), resize = npp::find("nppiResizeSqrPixel_8u_C3R_Ctx")](
             const ImageView& source, const ImageView& target) {
    const ImageShape& shape = target.shape;
    npp::call(resize, source.data, npp::Size{kWidth, kHeight}, int(source.stride),
              npp::Rect{0, 0, kWidth, kHeight}, target.data, int(target.stride),
              npp::Rect{0, 0, shape.width, shape.height}, double(shape.width) / kWidth,
              double(shape.height) / kHeight, 0.0, 0.0, interpolation, context);
  };
}

void timeResize(Bench& bench, Stream& stream, const char* filterName, ResizeFilter filter, Size size) {
  // Only the peers' area filters widen as they shrink, and their cubics differ. Neither is ours on noise.
  constexpr int kNppCubic = 4, kNppSuperSampling = 8;
  const bool shrinks = size.width < kWidth;
  const char* mode = shrinks ? "area" : "cubic";
  timeFilter(bench, stream, fmt::format("resize {} to {}x{}", filterName, size.width, size.height),
             {fmt::format("resize {} {} {}", size.width, size.height, mode), 10, fmt::format("NPP {}", mode),
              [&](Stream& gpu) { return nppResize(gpu, shrinks ? kNppSuperSampling : kNppCubic); }, 8},
             [&](const Image& image) { return resize(stream, image, size, filter); });
}

/// NPP's fastest filters take whole weights and have no border, so they leave out a margin of this many
/// pixels, which keeps their rows aligned.
constexpr int kNppMargin = 16;
constexpr npp::Size kNppInside = {kWidth - 2 * kNppMargin, kHeight - 2 * kNppMargin};

uint8_t* insideOf(const ImageView& image) { return image.row(kNppMargin) + 3 * kNppMargin; }

/// A pass down and one across are faster than NPP's own Gaussian. Each rounds down.
npp::Filter nppGaussian(Stream& stream, int sigma) {
  const int radius = Convolution::kGaussianReach * sigma, taps = 2 * radius + 1;
  std::vector<int> bell;
  int sum = 0;
  for (int k = -radius; k <= radius; ++k)
    sum += bell.emplace_back(int(std::lround(16384 * std::exp(-0.5 * k * k / (sigma * sigma)))));
  const auto weights = std::make_shared<Buffer>(stream.upload<int>(bell));
  const auto between = std::make_shared<Image>(stream.image({kWidth, kHeight, 3}));
  return [=, context = npp::contextOf(stream), down = npp::find("nppiFilterColumn_8u_C3R_Ctx"),
          across = npp::find("nppiFilterRow_8u_C3R_Ctx")](const ImageView& source, const ImageView& target) {
    const auto stride = int(source.stride);
    npp::call(down, source.row(kNppMargin), stride, between->row(kNppMargin), stride,
              npp::Size{kWidth, kNppInside.height}, weights->data(), taps, radius, sum, context);
    npp::call(across, insideOf(between->view()), stride, insideOf(target), stride, kNppInside,
              weights->data(), taps, radius, sum, context);
  };
}

constexpr int kSharpen[] = {0, -1, 0, -1, 5, -1, 0, -1, 0};

npp::Filter nppSharpen(Stream& stream) {
  const auto weights = std::make_shared<Buffer>(stream.upload<int>(kSharpen));
  return [=, context = npp::contextOf(stream), filter = npp::find("nppiFilter_8u_C3R_Ctx")](
             const ImageView& source, const ImageView& target) {
    npp::call(filter, insideOf(source), int(source.stride), insideOf(target), int(target.stride), kNppInside,
              weights->data(), npp::Size{3, 3}, npp::Point{1, 1}, 1, context);
  };
}

void timeFilters(Bench& bench, Stream& stream) {
  timeResize(bench, stream, "linear", ResizeFilter::Linear, {1000, 562});
  timeResize(bench, stream, "lanczos", ResizeFilter::Lanczos, {1000, 562});
  timeResize(bench, stream, "cubic", ResizeFilter::Cubic, {5120, 2880});
  const Convolution blur = Convolution::gaussian(2);
  timeFilter(bench, stream, "convolve gaussian 2",
             {"gaussian 2", 1, "NPP", [](Stream& gpu) { return nppGaussian(gpu, 2); }, 1.5},
             [&](const Image& image) { return blur.apply(stream, image); });
  const Convolution sharpen(std::vector<double>(std::begin(kSharpen), std::end(kSharpen)), 3);
  timeFilter(bench, stream, "convolve sharpen 3x3", {"sharpen", 0, "NPP", nppSharpen, 0},
             [&](const Image& image) { return sharpen.apply(stream, image); });
}

const Suite kFiltersSuite("filters", [](Bench& bench) {
  if (bench.gpu() != nullptr) timeFilters(bench, *bench.gpu());
  timeFilters(bench, bench.cpu());
});

}  // namespace
}  // namespace warpix::bench
