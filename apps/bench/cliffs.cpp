// Awkward maps and layouts beside the usual one, in time per pixel of the input. None should take three times
// as long.
#include <fmt/core.h>

#include <map>

#include "apps/bench/bench.hpp"
#include "vision/filters/derivatives.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix::bench {
namespace {

constexpr ImageShape kUsualShape = {kWidth, kHeight, 3};

/// It differs from the usual turn of 8-bit RGB in what it names. The canvas is the input times `scale`.
struct WarpCliff {
  const char* name;
  ImageShape shape = kUsualShape;
  double degrees = 17;
  double scale = 1;
  bool perspective = false;
  Sampling sampling;

  Image apply(Stream& stream, const Image& image) const {
    const Size canvas = {int(shape.width * scale), int(shape.height * scale)};
    Matrix3 matrix = aboutCentres(Matrix3::rotation(degrees) * Matrix3::scale(scale, scale),
                                  {shape.width, shape.height}, canvas);
    if (perspective) matrix.values[6] = matrix.values[7] = 1e-4;
    return warp(stream, image, matrix, canvas, sampling);
  }
};

/// The first is the usual case.
const WarpCliff kWarpCliffs[] = {
    {.name = "17 degrees, u8x3"},
    {.name = "45 degrees", .degrees = 45},
    {.name = "90 degrees", .shape = {2880, 2880, 3}, .degrees = 90},
    {.name = "perspective", .perspective = true},
    {.name = "reflected border", .sampling = {.border = Border::Reflect}},
    {.name = "shrink by 2", .scale = 0.5},
    {.name = "shrink by 8", .scale = 0.125},
    {.name = "antialias by 2", .scale = 0.5, .sampling = {.antialias = true}},
    {.name = "antialias by 8", .scale = 0.125, .sampling = {.antialias = true}},
    {.name = "antialias, reflected",
     .scale = 0.25,
     .sampling = {.border = Border::Reflect, .antialias = true}},
    {.name = "odd width", .shape = {kWidth - 1, kHeight - 1, 3}},
    {.name = "u8 with alpha", .shape = {kWidth, kHeight, 4}},
    {.name = "u16x3", .shape = {kWidth, kHeight, 3, SampleType::U16}},
    {.name = "f32x3", .shape = {kWidth, kHeight, 3, SampleType::F32}},
};

/// Times filters per pixel of their input, and keeps the inputs of the last shape.
class CliffTimer {
 public:
  CliffTimer(Bench& bench, Stream& stream) : bench_(bench), stream_(stream) {}

  using Filter = std::function<Image(const Image&)>;

  void report(const std::string& kernel, const char* name, const ImageShape& shape, const Filter& filter,
              const Filter& usual) {
    const std::string row = fmt::format("{} cliff {} {}", stream_.onGpu() ? "gpu" : "cpu", kernel, name);
    bench_.attempt(row, [&] {
      if (!usualSeconds_.contains(kernel)) usualSeconds_[kernel] = seconds(kUsualShape, usual);
      const double share = double(shape.pixels()) / double(kUsualShape.pixels());
      bench_.report({row, seconds(shape, filter), "the usual case", usualSeconds_[kernel] * share});
    });
  }

 private:
  double seconds(const ImageShape& shape, const Filter& filter) {
    // Even the smallest of these inputs, taken in turn, outgrow every cache.
    const int count = rotationOn(stream_) / 2;
    if (sources_.empty() || sources_[0].shape() != shape) sources_ = noiseImages(stream_, shape, count);
    std::vector<Image> results(count);
    return Bench::time(
        stream_, [&](int i) { results[i] = filter(sources_[i]); }, count);
  }

  Bench& bench_;
  Stream& stream_;
  std::vector<Image> sources_;
  std::map<std::string, double> usualSeconds_;
};

void cliffRows(Bench& bench, Stream& stream) {
  CliffTimer timer(bench, stream);
  const auto usualWarp = [&](const Image& image) { return kWarpCliffs[0].apply(stream, image); };
  const auto edges = [&](const Image& image) {
    return sobel(stream, image, {}, Picture{sobelRange({}, image.type())});
  };
  for (const WarpCliff& cliff : std::span(kWarpCliffs).subspan(1)) {
    timer.report(
        "warp", cliff.name, cliff.shape, [&](const Image& image) { return cliff.apply(stream, image); },
        usualWarp);
    if (cliff.shape != kUsualShape && cliff.degrees == kWarpCliffs[0].degrees)
      timer.report("sobel", cliff.name, cliff.shape, edges, edges);
  }
}

const Suite kCliffSuite("worst cases", [](Bench& bench) {
  if (bench.gpu() != nullptr) cliffRows(bench, *bench.gpu());
  cliffRows(bench, bench.cpu());
});

}  // namespace
}  // namespace warpix::bench
