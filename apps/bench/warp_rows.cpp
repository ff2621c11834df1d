#include <fmt/ranges.h>

#include "apps/bench/bench.hpp"
#include "apps/bench/npp.hpp"
#include "apps/bench/python_peer.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix::bench {
namespace {

struct WarpCase {
  const char* name;
  int channels;
  SampleType type;
  Interpolation interpolation;
  bool perspective;
  const char* nppFunction;

  ImageShape shape() const { return {kWidth, kHeight, channels, type}; }

  Matrix3 matrix() const {
    Matrix3 result = aboutCentres(Matrix3::rotation(17), {kWidth, kHeight}, {kWidth, kHeight});
    if (perspective) result.values[6] = result.values[7] = 1e-5;
    return result;
  }
};

constexpr WarpCase kWarpCases[] = {
    {"affine linear u8x1", 1, SampleType::U8, Interpolation::Linear, false, "nppiWarpAffine_8u_C1R_Ctx"},
    {"affine linear u8x3", 3, SampleType::U8, Interpolation::Linear, false, "nppiWarpAffine_8u_C3R_Ctx"},
    {"affine cubic u8x3", 3, SampleType::U8, Interpolation::Cubic, false, "nppiWarpAffine_8u_C3R_Ctx"},
    {"affine linear f32x1", 1, SampleType::F32, Interpolation::Linear, false, "nppiWarpAffine_32f_C1R_Ctx"},
    {"perspective linear u8x3", 3, SampleType::U8, Interpolation::Linear, true,
     "nppiWarpPerspective_8u_C3R_Ctx"},
};

/// The peers round positions coarsely, and their cubics differ, but two unrelated noise images are a third
/// of white apart.
void checkSameWarp(const Image& ours, const Image& theirs) {
  const double distance = meanDifference(ours, theirs) / whiteOf(ours.type());
  if (distance > 0.05) throw Error("the peer's warp differs by {:.3f} of white on average", distance);
}

void timeGpuWarp(Bench& bench, const WarpCase& row, const std::string& name) {
  Stream& gpu = *bench.gpu();
  const Matrix3 matrix = row.matrix();
  const std::vector<Image> sources = noiseImages(gpu, row.shape());
  std::vector<Image> ours(kRotation);
  std::vector<Image> theirs = noiseImages(gpu, row.shape());
  const double seconds = Bench::time(gpu, [&](int i) {
    ours[i] = warp(gpu, sources[i], matrix, {kWidth, kHeight}, {row.interpolation});
  });

  void* function = npp::find(row.nppFunction);
  const npp::Context context = npp::contextOf(gpu);
  const npp::Rect all{0, 0, kWidth, kHeight};
  const auto stride = int(row.shape().stride());
  const int mode =
      row.interpolation == Interpolation::Linear ? 2 : 4;  // NPPI_INTER_LINEAR and NPPI_INTER_CUBIC.
  const double peerSeconds = Bench::time(gpu, [&](int i) {
    npp::call(function, sources[i].row(0), npp::Size{kWidth, kHeight}, stride, all, theirs[i].row(0), stride,
              all, matrix.values.data(), mode, context);
  });
  checkSameWarp(gpu.toHost(std::move(ours[0])), gpu.toHost(std::move(theirs[0])));
  bench.report({name, seconds, "NPP", peerSeconds, 2.0 * double(row.shape().storageBytes())});
}

void timeCpuWarp(Bench& bench, const WarpCase& row, const std::string& name) {
  Stream& cpu = bench.cpu();
  const Matrix3 matrix = row.matrix();
  const std::vector<Image> sources = noiseImages(cpu, row.shape(), kCpuRotation);
  Image ours;
  const auto work = [&](int i) {
    ours = warp(cpu, sources[i], matrix, {kWidth, kHeight}, {row.interpolation});
  };
  const double seconds = Bench::time(cpu, work, kCpuRotation);
  const char* mode = row.interpolation == Interpolation::Linear ? "linear" : "cubic";
  const PeerRun peer =
      timeInPython(fmt::format("warp {} {} {}", cpu.threads().size(), mode, fmt::join(matrix.values, " ")),
                   {sources.data()});
  checkSameWarp(ours, peer.result);
  bench.report({name, seconds, peer.name, peer.seconds});
}

const Suite kWarpSuite("warp", [](Bench& bench) {
  for (const WarpCase& row : kWarpCases) {
    const std::string name = std::string("gpu warp ") + row.name;
    bench.attempt(name, [&] { timeGpuWarp(bench, row, name); });
  }
  for (const WarpCase& row : kWarpCases) {
    const std::string name = std::string("cpu warp ") + row.name;
    bench.attempt(name, [&] { timeCpuWarp(bench, row, name); });
  }
});

}  // namespace
}  // namespace warpix::bench
