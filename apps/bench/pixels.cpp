#include <cstring>

#include "apps/bench/bench.hpp"
#include "apps/bench/npp.hpp"
#include "apps/bench/python_peer.hpp"
#include "kernels/common/hash.hpp"
#include "kernels/pixels/combine.hpp"
#include "vision/pixels/adjust.hpp"
#include "vision/pixels/canny.hpp"
#include "vision/pixels/integral.hpp"
#include "vision/pixels/median.hpp"
#include "vision/pixels/threshold.hpp"

namespace warpix::bench {
namespace {

constexpr int kCannyLow = 50;
constexpr int kCannyHigh = 150;

struct PixelRow {
  std::string name;
  int channels;
  /// A function of peers/kernels.py, with all arguments but the image and the threads.
  std::string peerCall;
  /// Gets the source, and the one that is half a turn later.
  std::function<Image(Stream&, const Image&, const Image&)> make;
  int imagesRead = 1;
  /// Without one, a GPU's peer is a copy.
  std::function<npp::Filter(Stream&)> npp;
  /// If NPP does only a part of the work: ours for that part, and how many levels NPP's is from it on
  /// average.
  std::function<Image(Stream&, const Image&, const Image&)> nppPart;
  double nppLevels = 0;
};

/// Tiles under noise, so that Canny finds strong edges, weak ones and flat areas.
Image edgyScene(int channels) {
  Image image({kWidth, kHeight, channels});
  for (int y = 0; y < kHeight; ++y) {
    for (int i = 0; i < kWidth * channels; ++i) {
      const int x = i / channels;
      const uint64_t tile = hashOf((4 * x + y) / 160, (4 * y + kWidth - x) / 160 * channels + i % channels);
      image.row(y)[i] = uint8_t(tile % 236 + hashOf(y, i) % 20);
    }
  }
  return image;
}

void timePixelRow(Bench& bench, Stream& stream, const PixelRow& row) {
  const std::string name = fmt::format("{} {} u8x{}", stream.onGpu() ? "gpu" : "cpu", row.name, row.channels);
  bench.attempt(name, [&] {
    const int count = rotationOn(stream);
    const Image scene = edgyScene(row.channels);
    std::vector<Image> sources(count), results(stream.onGpu() ? count : 1);
    for (Image& source : sources) source = stream.copyToDevice(scene);
    const auto work = [&](int i) {
      results[i % results.size()] = row.make(stream, sources[i], sources[(i + count / 2) % count]);
    };
    const double seconds = Bench::time(stream, work, count);
    const size_t bytes = row.imagesRead * scene.shape().storageBytes() + results[0].shape().storageBytes();
    const Image ours = stream.toHost(std::move(results[0]));
    const auto check = [](const Image& own, const Image& theirs, double levels) {
      const double difference = meanDifference(own, theirs);
      if (difference > levels)
        throw Error("the peer's result differs by {:.2f} levels on average", difference);
    };
    if (!stream.onGpu()) {
      const PeerRun peer =
          timeInPython(fmt::format("{} {}", row.peerCall, stream.threads().size()), {&scene});
      // OpenCV rounds the weights of luma, which moves a few pixels across a threshold.
      check(ours, peer.result, ours.channels() < row.channels ? 0.05 : 0);
      return bench.report({name, seconds, peer.name, peer.seconds});
    }
    const Image expected = row.make(bench.cpu(), scene, scene);
    for (int y = 0; y < ours.height(); ++y) {
      if (std::memcmp(ours.row(y), expected.row(y), ours.shape().rowBytes()) != 0)
        throw Error("row {} is not the CPU's", y);
    }
    if (!row.npp) return bench.report({name, seconds, "copy", bench.copySeconds(bytes), double(bytes)});
    results[0] = stream.image(ours.shape());
    const npp::Filter call = row.npp(stream);
    const double peerSeconds =
        Bench::time(stream, [&](int i) { call(sources[i].view(), results[i].view()); });
    const Image theirs = stream.toHost(std::move(results[0]));
    if (row.nppPart) {
      check(row.nppPart(bench.cpu(), scene, scene), theirs, row.nppLevels);
    } else {
      check(ours, theirs, 0);
    }
    bench.report({name, seconds, "NPP", peerSeconds, double(bytes)});
  });
}

template <class Concrete>
auto makerOf(std::shared_ptr<Concrete> operation) {
  return [operation](Stream& stream, const Image& image, const Image&) {
    return operation->apply(stream, image, operation->plan({image.shape()}));
  };
}

auto combinerOf(CombineOp op) {
  return [op](Stream& stream, const Image& image, const Image& other) {
    Image result = stream.image(image.shape());
    stream.run(CombineKernel{image.view(), other.view(), result.view(), op, 0.25});
    return result;
  };
}

/// The sums' bits, as four 16-bit samples each.
Image integralBits(Stream& stream, const Image& image, const Image& /*other*/) {
  Image sums = stream.image({kWidth, kHeight, 4, SampleType::U16});
  integrate(stream, image, sums.view().data);
  return sums;
}

/// NPP's median has no border, so it makes only the pixels whose windows are inside.
npp::Filter nppMedian(Stream& stream, int side) {
  const npp::Size size = {kWidth - side + 1, kHeight - side + 1}, window = {side, side};
  const npp::Context context = npp::contextOf(stream);
  uint32_t bytes = 0;
  npp::call(npp::find("nppiFilterMedianGetBufferSize_8u_C1R_Ctx"), size, window, &bytes, context);
  const auto scratch = std::make_shared<Buffer>(stream.array<uint8_t>(bytes + 1));
  return [=, median = npp::find("nppiFilterMedian_8u_C1R_Ctx")](const ImageView& source,
                                                                const ImageView& target) {
    const int radius = side / 2;
    npp::call(median, source.row(radius) + radius, int(source.stride), target.row(radius) + radius,
              int(target.stride), size, window, npp::Point{radius, radius}, scratch->data(), context);
  };
}

npp::Filter nppCanny(Stream& stream) {
  const npp::Size size = {kWidth, kHeight};
  const npp::Context context = npp::contextOf(stream);
  int bytes = 0;
  npp::call(npp::find("nppiFilterCannyBorderGetBufferSize"), size, &bytes);
  const auto scratch = std::make_shared<Buffer>(stream.array<uint8_t>(bytes));
  return [=, canny = npp::find("nppiFilterCannyBorder_8u_C1R_Ctx")](const ImageView& source,
                                                                    const ImageView& target) {
    constexpr int kSobelFilter = 0, kMask3x3 = 200, kNormL2 = 2, kReplicate = 2;
    npp::call(canny, source.data, int(source.stride), size, npp::Point{0, 0}, target.data, int(target.stride),
              size, kSobelFilter, kMask3x3, int16_t(kCannyLow), int16_t(kCannyHigh), kNormL2, kReplicate,
              scratch->data(), context);
  };
}

std::vector<PixelRow> pixelRows() {
  const auto threshold = makerOf(std::make_shared<Threshold>(100.0));
  std::vector<PixelRow> rows = {
      {"adjust range and gamma", 3, "stretch 16 240 2.2",
       makerOf(std::make_shared<Adjust>(AdjustOptions{.range = {{{16, 240}}}, .gamma = {2.2, 2.2}}))},
      {"threshold value", 1, "threshold 100", threshold},
      {"threshold value", 3, "threshold 100", threshold},
      {"combine add", 3, "combine add", combinerOf(CombineOp::Add), 2},
      {"combine blend", 3, "combine blend", combinerOf(CombineOp::Blend), 2},
      {"integral", 1, "integral", integralBits},
      // NPP 13 has no hysteresis: whatever the high threshold, it keeps every peak above the low one. One
      // pixel in a thousand differs from our peaks.
      {"canny", 1, fmt::format("canny {} {}", kCannyLow, kCannyHigh),
       makerOf(std::make_shared<Canny>(kCannyLow, kCannyHigh)), 1, nppCanny,
       makerOf(std::make_shared<Canny>(kCannyLow, kCannyLow)), 0.6}};
  for (const int side : {3, 5}) {
    rows.push_back({fmt::format("convolve median {}", side), 1, fmt::format("median {}", side),
                    makerOf(std::make_shared<Median>(side)), 1,
                    [side](Stream& stream) { return nppMedian(stream, side); }});
  }
  return rows;
}

const Suite kPixelsSuite("pixels", [](Bench& bench) {
  for (Stream* stream : {bench.gpu(), &bench.cpu()}) {
    for (const PixelRow& row : pixelRows()) {
      if (stream != nullptr) timePixelRow(bench, *stream, row);
    }
  }
});

}  // namespace
}  // namespace warpix::bench
