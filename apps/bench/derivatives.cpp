// Rows for sobel, gradient and magnitude. Ours go through lib/vision, as the commands do.
#include "vision/filters/derivatives.hpp"

#include "apps/bench/bench.hpp"
#include "apps/bench/direct_loads.hpp"
#include "apps/bench/npp.hpp"
#include "apps/bench/python_peer.hpp"

namespace warpix::bench {
namespace {

using DerivativeFilter = std::function<Image(const Image&)>;

/// Sources in rotation, and a row for one filter of them.
class FilterTiming {
 public:
  FilterTiming(Stream& stream, const ImageShape& shape, const DerivativeFilter& filter)
      : sources(noiseImages(stream, shape, rotationOn(stream))), results(sources.size()) {
    // Each result is kept for a whole turn, or the pool would hand out memory that is still in a cache.
    seconds = Bench::time(
        stream, [&](int i) { results[i] = filter(sources[i]); }, rotationOn(stream));
    bytes = double(shape.storageBytes() + results[0].shape().storageBytes());
  }

  std::vector<Image> sources;
  std::vector<Image> results;
  double seconds;
  double bytes;
};

/// `pairs` holds our dx and dy as floats. NPP's signs are its own.
void checkSameSlopes(Stream& gpu, const Image& pairs, const Image& nppDx, const Image& nppDy) {
  const std::vector<float> ours = gpu.download(pairs.row<float>(kHeight / 2), 2 * kWidth);
  const std::vector<int16_t> dx = gpu.download(nppDx.row<int16_t>(kHeight / 2), kWidth);
  const std::vector<int16_t> dy = gpu.download(nppDy.row<int16_t>(kHeight / 2), kWidth);
  for (int x = 1; x + 1 < kWidth; ++x) {
    if (std::abs(int(ours[2 * x])) != std::abs(dx[x]) || std::abs(int(ours[2 * x + 1])) != std::abs(dy[x]))
      throw Error("NPP gave {}, {} for {}, {}", dx[x], dy[x], ours[2 * x], ours[2 * x + 1]);
  }
}

/// NPP's 3x3 Sobel: dx and dy of one channel, or the magnitude of three, as 16-bit integers.
double nppSobelSeconds(Stream& gpu, const std::vector<Image>& sources, const std::vector<Image>& targets) {
  constexpr int kMask3x3 = 200;
  constexpr int kNormL2 = 2;
  constexpr int kReplicate = 2;
  const bool grey = sources[0].channels() == 1;
  void* function = npp::find(grey ? "nppiGradientVectorSobelBorder_8u16s_C1R_Ctx"
                                  : "nppiGradientVectorSobelBorder_8u16s_C3C1R_Ctx");
  const npp::Context context = npp::contextOf(gpu);
  const npp::Size size{kWidth, kHeight};
  const int step = int(targets[0].view().stride);
  uint8_t* const none = nullptr;
  return Bench::time(gpu, [&](int i) {
    const ImageView source = sources[i].view();
    uint8_t* first = targets[2 * i].view().data;
    uint8_t* second = targets[2 * i + 1].view().data;
    npp::call(function, source.data, int(source.stride), size, npp::Point{0, 0}, grey ? first : none, step,
              grey ? second : none, step, grey ? none : first, step, none, 0, size, kMask3x3, kNormL2,
              kReplicate, context);
  });
}

void reportBesideNpp(Bench& bench, const std::string& name, int channels, const DerivativeFilter& filter) {
  bench.attempt(name, [&] {
    Stream& gpu = *bench.gpu();
    const FilterTiming ours(gpu, {kWidth, kHeight, channels}, filter);
    const std::vector<Image> theirs = noiseImages(gpu, {kWidth, kHeight, 1, SampleType::U16}, 2 * kRotation);
    bench.report({name, ours.seconds, channels == 1 ? "NPP Sobel to 2 x s16" : "NPP Sobel length to s16",
                  nppSobelSeconds(gpu, ours.sources, theirs), ours.bytes});
    if (channels == 1)
      checkSameSlopes(gpu, sobel(gpu, ours.sources[0], {.component = SobelComponent::XY}), theirs[0],
                      theirs[1]);
  });
}

void reportBesideCopy(Bench& bench, const std::string& name, const ImageShape& shape,
                      const DerivativeFilter& filter) {
  if (!bench.wants(name)) return;
  const FilterTiming ours(*bench.gpu(), shape, filter);
  bench.report(
      {name, ours.seconds, "copy of as many bytes", bench.copySeconds(size_t(ours.bytes)), ours.bytes});
}

/// Times a kernel, which `kernelOf(source, target)` makes, with its tile and with each kind of direct loads.
template <class KernelOf>
void reportBesideDirectLoads(Bench& bench, const std::string& name, SampleType type, KernelOf kernelOf) {
  if (!bench.wants(name)) return;
  Stream& gpu = *bench.gpu();
  constexpr int kSpareRows = 2;
  const std::vector<Image> sources = noiseImages(gpu, {kWidth, kHeight + 2 * kSpareRows, 3, type});
  const std::vector<Image> targets = noiseImages(gpu, {kWidth, kHeight, 1, SampleType::F32});
  const auto kernel = [&](int i) {
    const ImageView padded = sources[i].view();
    return kernelOf(ImageView{padded.row(kSpareRows), padded.stride, {kWidth, kHeight, 3, type}},
                    ScaledTarget{targets[i].view()});
  };
  const auto innerPixels = [&] { return gpu.download(targets[0].row<float>(kHeight / 2) + 1, kWidth - 2); };
  const double seconds = Bench::time(gpu, [&](int i) { gpu.run(kernel(i)); });
  const std::vector<float> expected = innerPixels();
  for (const DirectLoads loads : {DirectLoads::Runs, DirectLoads::Samples}) {
    gpu.zero(targets[0].view().data, targets[0].shape().storageBytes());
    const double peerSeconds =
        Bench::time(gpu, [&](int i) { launchDirect(kernel(i), loads, gpu.gpu()->handle()); });
    if (innerPixels() != expected) throw Error("{}: direct loads gave another result", name);
    const bool wide = loads == DirectLoads::Runs;
    bench.report({name + (wide ? " / wide" : " / plain"), seconds,
                  wide ? "direct loads, 4 pixels" : "direct loads, 1 pixel", peerSeconds,
                  double(sources[0].shape().storageBytes() + targets[0].shape().storageBytes())});
  }
}

void gpuDerivativeRows(Bench& bench) {
  Stream& gpu = *bench.gpu();
  const SobelOptions pair{.component = SobelComponent::XY, .border = Border::Replicate};
  // As with `--range -32768:32767 --depth 16`: exact, and as many bytes as NPP writes.
  const Picture offsetBinary{Interval{-32768, 32767}, SampleType::U16};
  const Picture edges{sobelRange({}, SampleType::U8)};
  reportBesideNpp(bench, "gpu sobel xy u8 to 2 x u16", 1,
                  [&](const Image& image) { return sobel(gpu, image, pair, offsetBinary); });
  reportBesideNpp(bench, "gpu sobel xy u8 to 2 x f32", 1,
                  [&](const Image& image) { return sobel(gpu, image, pair); });
  reportBesideNpp(bench, "gpu magnitude u8x3 to f32", 3,
                  [&](const Image& image) { return gradientMagnitude(gpu, {&image}, kUnitSpacing); });
  reportBesideCopy(bench, "gpu magnitude field f32x3 to f32", {kWidth, kHeight, 3, SampleType::F32},
                   [&](const Image& field) { return fieldLength(gpu, field); });
  reportBesideCopy(bench, "gpu sobel magnitude u8 to u8", {kWidth, kHeight},
                   [&](const Image& image) { return sobel(gpu, image, {}, edges); });
  reportBesideCopy(bench, "gpu sobel 7x7 magnitude u8 to f32", {kWidth, kHeight},
                   [&](const Image& image) { return sobel(gpu, image, {.filter = SobelFilter::Size7}); });
  reportBesideCopy(bench, "gpu gradient u8 to 2 x f32", {kWidth, kHeight},
                   [&](const Image& image) { return gradient(gpu, {&image}, {}); });
  if constexpr (kWithCuda) {
    reportBesideDirectLoads(bench, "gpu magnitude u8x3 tile", SampleType::U8,
                            [](ImageView page, ScaledTarget target) {
                              return MagnitudeKernel{{page, page, page, 2, {1, 1, 1}}, target};
                            });
    reportBesideDirectLoads(bench, "gpu magnitude field tile", SampleType::F32,
                            [](ImageView field, ScaledTarget target) {
                              return FieldLengthKernel{field, target};
                            });
  }
}

/// OpenCV's filters work on one thread, so both sides get one.
void reportSobelBesideOpenCv(Bench& bench, const std::string& name, int channels,
                             const std::optional<Picture>& picture) {
  bench.attempt(name, [&] {
    Stream& cpu = bench.oneCore();
    const FilterTiming ours(cpu, {kWidth, kHeight, channels},
                            [&](const Image& image) { return sobel(cpu, image, {}, picture); });
    const double scale = picture ? 255 / picture->range->high : 0;
    const PeerRun peer = timeInPython(fmt::format("sobel {}", scale), {ours.sources.data()});
    if (meanDifference(ours.results[0], peer.result) > (picture ? 0.5 : 1e-3))
      throw Error("OpenCV gave another result");
    bench.report({name, ours.seconds, peer.name, peer.seconds});
  });
}

void derivativeRows(Bench& bench) {
  if (bench.gpu() != nullptr) gpuDerivativeRows(bench);
  reportSobelBesideOpenCv(bench, "cpu sobel magnitude u8 to f32, one core", 1, {});
  reportSobelBesideOpenCv(bench, "cpu sobel magnitude u8x3 to u8, one core", 3,
                          Picture{sobelRange({}, SampleType::U8)});
}

const Suite kDerivativeSuite("derivatives", derivativeRows);

}  // namespace
}  // namespace warpix::bench
