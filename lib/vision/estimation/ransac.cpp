#include "vision/estimation/ransac.hpp"

#include <algorithm>

#include "kernels/ransac/search.hpp"

namespace warpix {
namespace {

/// A GPU gets this many rounds for one wait, which is more than the default number of iterations needs.
constexpr int kRoundsAhead = 16;

/// Adds what the search refers to on the device to `memory`.
RansacSearch startSearch(Stream& stream, const RansacProblem& problem, std::vector<Buffer>& memory) {
  const auto& [set, options] = problem;
  const auto count = int(set.pairs.size());
  // Single precision cannot tell finer errors apart. The fits that follow can.
  const double threshold = clampTo(options.threshold / set.to.frame.scale, 1e-5, 1e5);
  const auto keep = [&](Buffer buffer) -> Buffer& { return memory.emplace_back(std::move(buffer)); };
  RansacSearch search{
      .round = {.pairs = {keep(stream.upload<float>(set.kernelArrays())).data<float>(), count},
                .model = options.model,
                .seed = hashOf(options.seed, 0),
                .medianRank =
                    options.method == FitMethod::Lmeds ? int(medianRankOf(count, options.model)) : -1,
                .inverseThresholdSquared = float(1 / (threshold * threshold)),
                .rated =
                    keep(stream.array<RatedHypothesis>(RansacSearch::kLargestRound)).data<RatedHypothesis>()},
      .pairs = {keep(stream.upload<double>(set.kernelColumns())).data<double>(), count},
      .totalWeight = set.totalWeight,
      .from = set.from.frame,
      .to = set.to.frame,
      .extent = set.to.extent,
      .threshold = threshold * set.to.frame.scale,
      .iterations = options.iterations,
      .confidence = options.confidence,
      .near = keep(stream.array<uint32_t>(count)).data<uint32_t>()};
  planFirstRound(search);
  return search;
}

}  // namespace

size_t medianRankOf(size_t pairs, MotionModel model) {
  return std::max((pairs - 1) / 2, std::min(size_t(model), pairs - 1));
}

std::vector<std::optional<Matrix3>> ransac(Stream& stream, std::span<const RansacProblem> problems) {
  std::vector<Buffer> memory;
  std::vector<RansacSearch> searches;
  int64_t mostIterations = 0;
  for (const RansacProblem& problem : problems) {
    searches.push_back(startSearch(stream, problem, memory));
    mostIterations = std::max(mostIterations, problem.options.iterations);
  }
  const Buffer states = stream.upload<RansacSearch>(searches);
  const auto count = int(searches.size());
  const auto goesOn = [](const RansacSearch& search) { return search.round.count != 0; };
  while (std::ranges::any_of(searches, goesOn)) {
    const RansacSearch& running = *std::ranges::find_if(searches, goesOn);
    int size = running.roundSize;
    int64_t left = mostIterations - int64_t(running.round.first);
    for (int round = 0; round < (stream.onGpu() ? kRoundsAhead : 1); ++round) {
      stream.run(HypothesisKernel{states.data<RansacSearch>(), count, size, running.round.medianRank >= 0});
      stream.run(LocalOptimisationKernel{states.data<RansacSearch>(), count});
      if ((left -= size) <= 0) break;
      size = RansacSearch::roundAfter(size);
    }
    searches = stream.download(states.data<RansacSearch>(), count);
  }
  std::vector<std::optional<Matrix3>> maps(count);
  for (int i = 0; i < count; ++i) {
    if (searches[i].found) maps[i] = searches[i].best.map;
  }
  return maps;
}

}  // namespace warpix
