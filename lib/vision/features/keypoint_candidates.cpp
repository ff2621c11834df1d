#include "vision/features/keypoint_candidates.hpp"

#include <algorithm>
#include <optional>

#include "device/downloads.hpp"

namespace warpix {
namespace {

static_assert(sizeof(OrientedKeypoint) == sizeof(Keypoint));

/// What starts as zeros.
struct CandidateCounters {
  FeatureTally tally;
  ScoreBins bins;
};

/// Describes `chosen`, which lacks only the memory of its results. Gives the tally too.
std::pair<Features, FeatureTally> describeChosen(Stream& stream, ChosenCandidates chosen,
                                                 const FeatureSteps& steps) {
  const Buffer keypoints = stream.array<OrientedKeypoint>(chosen.limit);
  const Buffer descriptors = stream.array<uint8_t>(chosen.limit * steps.descriptorLength);
  chosen.keypoints = keypoints.data<OrientedKeypoint>();
  chosen.descriptors = descriptors.data();
  steps.describe(chosen);

  // A few unused rows cost a GPU less than a second wait.
  const bool fetchesAll = stream.onGpu() && chosen.limit <= StrongestCandidatesKernel::kMaxCount;
  const size_t rows = fetchesAll ? chosen.limit : stream.download(&chosen.tally->keypoints, 1)[0];
  Features features{.keypoints = std::vector<Keypoint>(rows),
                    .descriptors = {SampleType::U8, rows, steps.descriptorLength}};
  std::vector<uint8_t>& bytes = features.descriptors.bytes;
  FeatureTally tally{};
  downloadTogether(stream, {{&tally, chosen.tally, sizeof tally},
                            {features.keypoints.data(), keypoints.data(), rows * sizeof(Keypoint)},
                            {bytes.data(), descriptors.data(), bytes.size()}});
  features.descriptors.count = tally.keypoints;
  features.keypoints.resize(tally.keypoints);
  features.keypoints.shrink_to_fit();
  bytes.resize(tally.keypoints * steps.descriptorLength);
  bytes.shrink_to_fit();
  return {std::move(features), tally};
}

/// Nothing if the list has overflowed, or the device chose too few.
std::optional<Features> chosenOnDevice(Stream& stream, const CandidateList& list, size_t count,
                                       FeatureTally* deviceTally, const FeatureSteps& steps) {
  StrongestCandidatesKernel kernel{.list = list, .count = uint32_t(count), .tally = deviceTally};
  const Buffer lists = stream.array<KeypointCandidate>(2 * kernel.room());
  kernel.sorted = lists.data<KeypointCandidate>();
  kernel.binned = kernel.sorted + kernel.room();
  stream.run(kernel);
  const auto limit = uint32_t(std::min(count, list.capacity * steps.keypointsEach));
  auto [features, tally] = describeChosen(stream, {kernel.sorted, kernel.room(), kernel.tally, limit}, steps);
  if (tally.found > list.capacity || (tally.keypoints < count && tally.omits != 0)) return std::nullopt;
  return std::move(features);
}

Features chosenOnHost(Stream& stream, std::vector<KeypointCandidate> found, size_t count, FeatureTally* tally,
                      const FeatureSteps& steps) {
  const std::vector<KeypointCandidate> chosen = strongestCandidates(found, count);
  if (chosen.empty()) return {.descriptors = {SampleType::U8, 0, steps.descriptorLength}};
  const Buffer sorted = stream.upload(std::span(chosen));
  const auto size = uint32_t(chosen.size());
  stream.upload(&tally->chosen, &size, sizeof size);
  const auto limit = uint32_t(std::min(count, size * steps.keypointsEach));
  return describeChosen(stream, {sorted.data<KeypointCandidate>(), size, tally, limit}, steps).first;
}

}  // namespace

Features strongestFeatures(Stream& stream, const ImageShape& shape, size_t count, const ImageView& region,
                           const FeatureSteps& steps) {
  const Buffer counterMemory = stream.array<CandidateCounters>(1);
  auto* counters = counterMemory.data<CandidateCounters>();
  // If more come than there is room for, the search runs again with room for all.
  for (size_t capacity = shape.pixels() / 16 + 1;;) {
    const Buffer candidates = stream.array<KeypointCandidate>(capacity);
    const CandidateList list{candidates.data<KeypointCandidate>(), &counters->tally.found, capacity, region,
                             &counters->bins};
    stream.zero(counters, sizeof *counters);
    steps.detect(list);
    if (count != 0 && count <= StrongestCandidatesKernel::kMaxCount) {
      if (std::optional<Features> features = chosenOnDevice(stream, list, count, &counters->tally, steps))
        return std::move(*features);
    }
    const size_t found = stream.download(list.count, 1)[0];
    if (found <= capacity)
      return chosenOnHost(stream, stream.download(list.candidates, found), count, &counters->tally, steps);
    capacity = found;
  }
}

}  // namespace warpix
