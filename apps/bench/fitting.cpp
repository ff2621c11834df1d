// Robust fitting, from pairs on the host to a judged model on the host.
#include <algorithm>

#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "core/error.hpp"
#include "tests/support/point_pairs.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix::bench {
namespace {

/// The time of either side depends on its luck, so each row is the mean over this many problems.
constexpr int kFitProblems = 8;
constexpr int kFitPairs = 4096;

struct FitCase {
  const char* name;
  size_t rightPairs;
  FitMethod method;
  const char* peerMethod;
};

void checkFitted(const char* who, size_t inliers, const FitCase& fitCase) {
  if (inliers < fitCase.rightPairs * 9 / 10) throw Error("{} missed the model", who);
}

/// A row of `table` is a problem.
PeerRun openCvFits(const Image& table, const FitCase& fitCase) {
  PeerRun peer = timeInPython(std::string("homographies ") + fitCase.peerMethod, {&table});
  for (int i = 0; i < kFitProblems; ++i) checkFitted("OpenCV", size_t(peer.result.row<float>(0)[i]), fitCase);
  return peer;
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
  std::optional<PeerRun> peer;
  const auto measure = [&](const std::string& name, Stream* stream) {
    bench.attempt(name, [&] {
      const auto fit = [&](int i) {
        checkFitted("warpix", fitModel(*stream, problems[i], {.method = fitCase.method}).inlierCount,
                    fitCase);
      };
      // By the host's clock on either device.
      const double seconds = Bench::time(bench.oneCore(), fit, kFitProblems);
      if (!peer) peer = openCvFits(table, fitCase);
      bench.report({name, seconds, peer->name, peer->seconds});
    });
  };
  measure(fmt::format("gpu {}", fitCase.name), bench.gpu());
  // OpenCV fits on one thread.
  measure(fmt::format("cpu {}, one core", fitCase.name), &bench.oneCore());
}

void fittingRows(Bench& bench) {
  fitRows(bench, {"ransac 4096, 10% right", 410, FitMethod::Ransac, "USAC_MAGSAC"});
  fitRows(bench, {"ransac 4096, 60% right", 2458, FitMethod::Ransac, "USAC_MAGSAC"});
  fitRows(bench, {"lmeds 4096, 60% right", 2458, FitMethod::Lmeds, "LMEDS"});
}

const Suite kFittingSuite("fitting", fittingRows);

}  // namespace
}  // namespace warpix::bench
