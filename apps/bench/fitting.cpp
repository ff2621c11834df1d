// Robust fitting, from pairs on the host to a judged model on the host.
#include <opencv2/calib3d.hpp>

#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "core/error.hpp"
#include "tests/support/point_pairs.hpp"
#include "vision/robust_fit.hpp"

namespace warpix::bench {
namespace {

/// The time of either side depends on its luck, so each row is the mean over this many problems.
constexpr int kFitProblems = 8;
constexpr int kFitPairs = 4096;

struct FitCase {
  const char* name;
  size_t rightPairs;
  FitMethod method;
  const char* peerName;
  int peerMethod;
  double gpuTarget;
  double cpuTarget;
};

void checkFitted(const char* who, size_t inliers, const FitCase& fitCase) {
  if (inliers < fitCase.rightPairs * 9 / 10) throw Error("{} missed the model of {}", who, fitCase.name);
}

/// The faster of the OpenCV that is linked and Python's, which may be newer. A row of `table` is a problem.
PeerTime openCvFitTime(Bench& bench, const Image& table, const FitCase& fitCase) {
  const auto fit = [&](int problem) {
    const cv::Mat pairs(kFitPairs, 4, CV_32F, table.view().row<float>(problem));
    const FitOptions options;
    cv::Mat mask;
    cv::findHomography(pairs.colRange(0, 2).clone(), pairs.colRange(2, 4).clone(), fitCase.peerMethod,
                       options.threshold, mask, int(options.iterations), options.confidence);
    checkFitted("OpenCV", cv::countNonZero(mask), fitCase);
  };
  const PeerTime linked = {"OpenCV " CV_VERSION, Bench::time(bench.cpu(), fit, kFitProblems)};
  std::optional<PeerTime> python = timeInPython("opencv_homography.py", {fitCase.peerName}, {&table});
  if (python) python->seconds /= kFitProblems;
  return python && python->seconds < linked.seconds ? *python : linked;
}

void fitRows(Bench& bench, const FitCase& fitCase) {
  std::vector<std::vector<PointPair>> problems;
  Image table({kFitPairs, kFitProblems, 4, SampleType::F32});
  for (int i = 0; i < kFitProblems; ++i) {
    auto& pairs =
        problems.emplace_back(test::noisyPairs(test::kTrueHomography, kFitPairs, fitCase.rightPairs, 0.5, i));
    std::shuffle(pairs.begin(), pairs.end(), std::mt19937(i));
    float* values = table.row<float>(i);
    for (const auto& [from, to] : pairs) {
      for (const double value : {from.x, from.y, to.x, to.y}) *values++ = float(value);
    }
  }
  std::optional<PeerTime> peer;
  for (Stream* stream : {bench.gpu(), &bench.cpu()}) {
    if (stream == nullptr) continue;
    const std::string name = std::string(stream->onGpu() ? "gpu " : "cpu ") + fitCase.name;
    if (!bench.wants(name)) continue;
    // OpenCV fits on one thread, and so does the CPU row.
    ThreadPool oneThread(1);
    Stream serial(oneThread);
    const auto fit = [&](int i) {
      checkFitted(
          "warpix",
          fitModel(stream->onGpu() ? *stream : serial, problems[i], {.method = fitCase.method}).inlierCount,
          fitCase);
    };
    const double seconds = Bench::time(serial, fit, kFitProblems);
    if (!peer) peer = openCvFitTime(bench, table, fitCase);
    bench.report({name, seconds, peer->name + " " + fitCase.peerName, peer->seconds,
                  stream->onGpu() ? fitCase.gpuTarget : fitCase.cpuTarget});
  }
}

void fittingRows(Bench& bench) {
  fitRows(bench, {"ransac 4096, 10% right", 410, FitMethod::Ransac, "USAC_MAGSAC", cv::USAC_MAGSAC, 4, 1});
  fitRows(bench, {"ransac 4096, 60% right", 2458, FitMethod::Ransac, "USAC_MAGSAC", cv::USAC_MAGSAC, 0, 1});
  fitRows(bench, {"lmeds 4096, 60% right", 2458, FitMethod::Lmeds, "LMEDS", cv::LMEDS, 0, 1});
}

const Suite kFittingSuite("fitting", fittingRows);

}  // namespace
}  // namespace warpix::bench
