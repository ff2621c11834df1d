#include "vision/features/batch_matching.hpp"

#include <algorithm>
#include <tuple>

#include "device/batch.hpp"
#include "kernels/matching/ratio_filter.hpp"

namespace warpix {
namespace {

static_assert(2 * sizeof(Neighbour) + sizeof(PassedMatch) == kBatchBytesPerQuery);

/// `searches` lack only the memory of their results. The matches are in the order of searches and queries.
std::vector<PassedMatch> passedMatches(Stream& stream, std::vector<NearestKernel> searches,
                                       const MatchOptions& options) {
  const int queries = searches.front().queries.count;
  const Buffer neighbours = stream.array<Neighbour>(2 * searches.size() * queries);
  const Buffer passed = stream.array<PassedMatch>(searches.size() * queries);
  const Buffer counter = stream.array<unsigned>(1);
  stream.zero(counter.data(), counter.size());
  std::vector<RatioTestKernel> tests;
  for (size_t i = 0; i < searches.size(); ++i) {
    searches[i].neighbours = neighbours.data<Neighbour>() + 2 * i * queries;
    tests.push_back({searches[i].neighbours, searches[i].k, queries, options.metric == Metric::L2, int32_t(i),
                     options.ratio, passed.data<PassedMatch>(), counter.data<unsigned>()});
  }
  runBatch(stream, searches);
  runBatch(stream, tests);
  const unsigned count = stream.download(counter.data<unsigned>(), 1)[0];
  std::vector<PassedMatch> matches = stream.download(passed.data<PassedMatch>(), count);
  std::ranges::sort(matches, {},
                    [](const PassedMatch& match) { return std::tuple(match.search, match.query); });
  return matches;
}

/// The cross-check. It searches back from the reference of each match.
std::vector<PassedMatch> mutualAmong(Stream& stream, const std::vector<NearestKernel>& searches,
                                     const std::vector<PassedMatch>& matches) {
  std::vector<int32_t> rows(matches.size());
  std::ranges::transform(matches, rows.begin(), &PassedMatch::reference);
  const Buffer deviceRows = stream.upload<int32_t>(rows);
  const Buffer found = stream.array<Neighbour>(rows.size());
  std::vector<NearestKernel> backwards;
  for (size_t i = 0; i < matches.size(); ++i) {
    if (i == 0 || matches[i].search != matches[i - 1].search) {
      const NearestKernel& search = searches[matches[i].search];
      backwards.push_back({.queries = search.references,
                           .queryRows = deviceRows.data<int32_t>() + i,
                           .references = search.queries,
                           .cost = search.cost,
                           .neighbours = found.data<Neighbour>() + i});
      backwards.back().queries.count = 0;
    }
    ++backwards.back().queries.count;
  }
  runBatch(stream, backwards);
  const std::vector<Neighbour> nearest = stream.download(found.data<Neighbour>(), rows.size());
  std::vector<PassedMatch> mutual;
  for (size_t i = 0; i < matches.size(); ++i) {
    if (nearest[i].index == matches[i].query) mutual.push_back(matches[i]);
  }
  return mutual;
}

}  // namespace

size_t referencesPerBatch(const Stream& stream, size_t descriptors) {
  // A chosen value: 2,048 blocks of the search, which fill a large GPU several times.
  constexpr size_t kGpuQueries = size_t(1) << 19;
  return stream.onGpu() ? std::max<size_t>(kGpuQueries / std::max<size_t>(descriptors, 1), 1) : 1;
}

std::vector<std::vector<Match>> matchWithEach(Stream& stream, const DeviceDescriptors& input,
                                              std::span<const DeviceDescriptors* const> references,
                                              const MatchOptions& options) {
  std::vector<std::vector<Match>> lists(references.size());
  std::vector<NearestKernel> searches;
  std::vector<size_t> places;
  for (size_t i = 0; i < references.size(); ++i) {
    const NearestKernel search =
        plannedSearch(input, *references[i], options.metric, options.ratio < 1 ? 2 : 1);
    if (search.queries.count == 0 || search.k == 0) continue;
    searches.push_back(search);
    places.push_back(i);
  }
  if (searches.empty()) return lists;
  std::vector<PassedMatch> matches = passedMatches(stream, searches, options);
  if (options.crossCheck && !matches.empty()) matches = mutualAmong(stream, searches, matches);
  for (const PassedMatch& match : matches)
    lists[places[match.search]].push_back({match.query, match.reference, match.distance});
  return lists;
}

}  // namespace warpix
