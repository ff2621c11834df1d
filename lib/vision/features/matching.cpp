#include "vision/features/matching.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "device/batch.hpp"

namespace warpix {
namespace {

/// With these, an index fits an int and a sum of squared differences fits a float.
constexpr size_t kMostDescriptorValues = size_t(1) << 30;
constexpr float kLargestDescriptorValue = 1e14F;
/// If all values are under this, the squares of their differences may vanish.
constexpr float kLeastDescriptorScale = 1e-12F;

std::string rowDescription(const DeviceDescriptors& descriptors) {
  return fmt::format("{} {}", descriptors.length(),
                     descriptors.view().type == SampleType::F32 ? "f32" : "u8");
}

std::vector<Neighbour> eachSorted(std::vector<Neighbour> neighbours, int k) {
  for (auto list = neighbours.begin(); list != neighbours.end(); list += k) {
    std::sort(list, list + k, [](const Neighbour& a, const Neighbour& b) { return isNearer(a, b); });
  }
  return neighbours;
}

/// `search.k` for each query, nearest first.
std::vector<Neighbour> sortedNeighbours(Stream& stream, const NearestKernel& search) {
  if (search.queries.count == 0 || search.k == 0) return {};
  const Buffer result = queueSearch(stream, search);
  return eachSorted(stream.download(result.data<Neighbour>(), size_t(search.queries.count) * search.k),
                    search.k);
}

double distanceOf(const Neighbour& neighbour, Metric metric) {
  return metric == Metric::L2 ? std::sqrt(neighbour.cost) : neighbour.cost;
}

/// The ratio test, on `k` sorted neighbours for each query.
std::vector<Match> distinctMatches(const std::vector<Neighbour>& neighbours, int k,
                                   const MatchOptions& options) {
  std::vector<Match> matches;
  for (size_t i = 0; i < neighbours.size(); i += k) {
    const double distance = distanceOf(neighbours[i], options.metric);
    if (k == 1 || distance < options.ratio * distanceOf(neighbours[i + 1], options.metric)) {
      matches.push_back({int32_t(i / k), neighbours[i].index, distance});
    }
  }
  return matches;
}

/// Whether searching back from every reference costs less than waiting to learn which were matched: so it
/// does for few rows on tensor cores.
bool searchesBothWaysAtOnce(const Stream& stream, const NearestKernel& search) {
  constexpr int kMostRows = 4096;  // A chosen value.
  const auto [fewer, more] = std::minmax(search.queries.count, search.references.count);
  return stream.onGpu() && search.queries.type == SampleType::U8 &&
         search.cost != MatchCost::AbsoluteDifferences &&
         search.queries.stride <= (search.cost == MatchCost::DifferingBits ? 32 : 256) && fewer != 0 &&
         more <= kMostRows;
}

/// `searches` alternate between an input's and the one back. They lack only the memory of their results.
std::vector<std::vector<Match>> matchesBothWays(Stream& stream, std::vector<NearestKernel> searches,
                                                const MatchOptions& options) {
  std::vector<size_t> starts = {0};
  for (const NearestKernel& search : searches)
    starts.push_back(starts.back() + size_t(search.queries.count) * search.k);
  const Buffer results = stream.array<Neighbour>(starts.back());
  for (size_t i = 0; i < searches.size(); ++i) searches[i].neighbours = results.data<Neighbour>() + starts[i];
  runBatch(stream, searches);
  const std::vector<Neighbour> all = stream.download(results.data<Neighbour>(), starts.back());
  std::vector<std::vector<Match>> lists;
  for (size_t i = 0; i < searches.size(); i += 2) {
    const Neighbour *there = all.data() + starts[i], *back = all.data() + starts[i + 1];
    const int k = searches[i].k;
    std::erase_if(lists.emplace_back(distinctMatches(eachSorted({there, back}, k), k, options)),
                  [&](const Match& match) { return back[match.referenceIndex].index != match.index; });
  }
  return lists;
}

/// The cross-check. It searches back only from the references that were matched.
std::vector<Match> mutualMatches(Stream& stream, NearestKernel backwards, std::vector<Match> matches) {
  std::vector<int32_t> rows(matches.size());
  std::ranges::transform(matches, rows.begin(), &Match::referenceIndex);
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  const Buffer deviceRows = stream.upload<int32_t>(rows);
  backwards.queryRows = deviceRows.data<int32_t>();
  backwards.queries.count = int(rows.size());
  const std::vector<Neighbour> nearest = sortedNeighbours(stream, backwards);
  std::erase_if(matches, [&](const Match& match) {
    return nearest[std::ranges::lower_bound(rows, match.referenceIndex) - rows.begin()].index != match.index;
  });
  return matches;
}

}  // namespace

Metric defaultMetric(std::optional<FeatureMethod> method) {
  return method == FeatureMethod::Orb ? Metric::Hamming : Metric::L2;
}

float checkMatchable(const Descriptors& descriptors) {
  if (descriptors.length == 0)
    throw Error("the descriptors have no values; the shape must be (count, length)");
  if (std::max(descriptors.count, descriptors.length) > kMostDescriptorValues) {
    throw Error("there are over 2^30 descriptors, or values in one; split them into several files");
  }
  if (descriptors.type != SampleType::F32) return 0;
  const auto* values = descriptors.row<float>(0);
  float largest = 0;
  for (size_t i = 0; i < descriptors.count * descriptors.length; ++i) {
    largest = std::max(largest, std::fabs(values[i]));
    if (std::fabs(values[i]) <= kLargestDescriptorValue) continue;
    const size_t row = i / descriptors.length;
    if (std::isnan(values[i]))
      throw Error("descriptor {} holds NaN, which has no distance; remove that row", row);
    throw Error(
        "descriptor {} holds {}, and distances overflow beyond {:g}; remove that row or scale the values",
        row, values[i], kLargestDescriptorValue);
  }
  return largest;
}

DeviceDescriptors::DeviceDescriptors(Stream& stream, const Descriptors& descriptors)
    : length_(descriptors.length), largestFloat_(checkMatchable(descriptors)) {
  const size_t stride = roundUpTo(descriptors.rowBytes(), kRowAlignment);
  if (stride == descriptors.rowBytes()) {
    buffer_ = stream.upload<uint8_t>(descriptors.bytes);
  } else {
    std::vector<uint8_t> padded(descriptors.count * stride);
    for (size_t i = 0; i < descriptors.count; ++i) {
      std::copy_n(descriptors.row(i), descriptors.rowBytes(), &padded[i * stride]);
    }
    buffer_ = stream.upload<uint8_t>(padded);
  }
  view_ = {buffer_.data(), int(descriptors.count), stride, descriptors.type};
}

std::vector<Match> matchDescriptors(Stream& stream, const DeviceDescriptors& input,
                                    const DeviceDescriptors& reference, const MatchOptions& options) {
  return std::move(matchDescriptors(stream, {&input, 1}, reference, options).front());
}

std::vector<std::vector<Match>> matchDescriptors(Stream& stream, std::span<const DeviceDescriptors> inputs,
                                                 const DeviceDescriptors& reference,
                                                 const MatchOptions& options) {
  std::vector<std::vector<Match>> lists(inputs.size());
  std::vector<NearestKernel> bothWays;
  std::vector<size_t> places;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const NearestKernel search =
        plannedSearch(inputs[i], reference, options.metric, options.ratio < 1 ? 2 : 1);
    const NearestKernel backwards = plannedSearch(reference, inputs[i], options.metric, 1);
    if (options.crossCheck && searchesBothWaysAtOnce(stream, search)) {
      bothWays.insert(bothWays.end(), {search, backwards});
      places.push_back(i);
      continue;
    }
    lists[i] = distinctMatches(sortedNeighbours(stream, search), search.k, options);
    if (options.crossCheck && !lists[i].empty())
      lists[i] = mutualMatches(stream, backwards, std::move(lists[i]));
  }
  std::vector<std::vector<Match>> together = matchesBothWays(stream, std::move(bothWays), options);
  for (size_t i = 0; i < places.size(); ++i) lists[places[i]] = std::move(together[i]);
  return lists;
}

std::vector<Match> nearestNeighbours(Stream& stream, const DeviceDescriptors& input,
                                     const DeviceDescriptors& reference, Metric metric, size_t k) {
  NearestKernel search = plannedSearch(input, reference, metric, k);
  const DescriptorView all = search.queries;
  // The CPU takes the queries in blocks, so that their neighbours are not all held beside the matches.
  constexpr int kNeighboursPerBlock = 1 << 19, kLeastBlock = 1024;
  const int block =
      stream.onGpu() ? all.count : std::max(kLeastBlock, kNeighboursPerBlock / std::max(search.k, 1));
  std::vector<Match> matches;
  matches.reserve(size_t(all.count) * search.k);
  for (int first = 0; first < all.count; first += block) {
    search.queries.data = all.row(first);
    search.queries.count = std::min(block, all.count - first);
    for (const Neighbour& neighbour : sortedNeighbours(stream, search))
      matches.push_back({int32_t(matches.size() / search.k), neighbour.index, distanceOf(neighbour, metric)});
  }
  return matches;
}

void checkComparable(const Features& input, const Features& reference) {
  if (input.descriptors.type != reference.descriptors.type ||
      input.descriptors.length != reference.descriptors.length) {
    throw Error("it has {} and the reference has {}; describe both in the same way", describe(input),
                describe(reference));
  }
}

std::vector<PointPair> pointsOf(const Features& input, const Features& reference,
                                const std::vector<Match>& matches) {
  std::vector<PointPair> pairs;
  pairs.reserve(matches.size());
  for (const Match& pair : matches) {
    const Keypoint& from = input.keypoints[pair.index];
    const Keypoint& to = reference.keypoints[pair.referenceIndex];
    pairs.push_back({{from.x, from.y}, {to.x, to.y}});
  }
  return pairs;
}

NearestKernel plannedSearch(const DeviceDescriptors& input, const DeviceDescriptors& reference, Metric metric,
                            size_t k) {
  if (input.view().type != reference.view().type || input.length() != reference.length()) {
    throw Error("its descriptors are {} values and the reference's are {}; give both sides the same kind",
                rowDescription(input), rowDescription(reference));
  }
  if (metric == Metric::Hamming && input.view().type != SampleType::U8) {
    throw Error(
        "the hamming metric counts the bits of u8 descriptors, and these are f32; use l2, ssd or sad");
  }
  const MatchCost cost = metric == Metric::Hamming ? MatchCost::DifferingBits
                         : metric == Metric::Sad   ? MatchCost::AbsoluteDifferences
                                                   : MatchCost::SquaredDifferences;
  const float largest = std::max(input.largestFloat(), reference.largestFloat());
  if (cost == MatchCost::SquaredDifferences && largest > 0 && largest < kLeastDescriptorScale) {
    throw Error(
        "no value of either side reaches {:g}, so squared distances would vanish; scale the values, "
        "or use --metric sad",
        kLeastDescriptorScale);
  }
  return {.queries = input.view(),
          .references = reference.view(),
          .cost = cost,
          .k = int(std::min<size_t>(k, reference.view().count))};
}

Buffer queueSearch(Stream& stream, NearestKernel search) {
  // Chosen values. About this many (query, part) tasks fill a GPU, but a part must be long enough to repay
  // merging.
  constexpr int kBusyGpuTasks = 1 << 18;
  constexpr int kPartLengthPerNeighbour = 128;
  constexpr int kMostParts = 256;
  const int parts = std::min({kBusyGpuTasks / search.queries.count,
                              search.references.count / search.k / kPartLengthPerNeighbour, kMostParts});
  search.parts = stream.onGpu() ? std::max(parts, 1) : 1;
  Buffer result = stream.array<Neighbour>(size_t(search.parts) * search.queries.count * search.k);
  search.neighbours = result.data<Neighbour>();
  stream.run(search);
  return result;
}

}  // namespace warpix
