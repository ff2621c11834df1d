#include "vision/features/keypoint_candidates.hpp"

#include <algorithm>

#include "device/batch.hpp"
#include "device/downloads.hpp"
#include "kernels/features/sift_describe.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {
namespace {

static_assert(sizeof(OrientedKeypoint) == sizeof(Keypoint));

/// The detectors' thresholds are relative to white. 12-bit samples and most floats are far from it, so any
/// image that is not 8-bit is stretched to its own range.
std::vector<Image> greysForFeatures(Stream& stream, std::span<const Image* const> images,
                                    const FeatureOptions& options) {
  const SampleType type = options.method == FeatureMethod::Sift ? SampleType::U16 : SampleType::U8;
  const auto stretches = [&](size_t i) { return options.stretches && images[i]->type() != SampleType::U8; };
  std::vector<Image> greys(images.size());
  std::vector<const Image*> floats;
  for (size_t i = 0; i < images.size(); ++i) {
    if (stretches(i)) floats.push_back(&(greys[i] = toLuma(stream, *images[i], SampleType::F32)));
  }
  const std::vector<AutomaticRange> ranges = AutomaticRange::ofEach(stream, floats);
  std::vector<ConvertJob> jobs;
  std::vector<Image*> results;
  for (size_t i = 0, stretched = 0; i < images.size(); ++i) {
    if (stretches(i)) {
      const auto [low, high] = ranges[stretched++].interval();
      jobs.push_back(ConvertJob::range(greys[i], low, high, type));
    } else if (mayHaveGaps(images[i]->shape())) {
      greys[i] = toLuma(stream, *images[i], type);
      continue;
    } else {
      jobs.push_back(ConvertJob::luma(*images[i], type));
    }
    results.push_back(&greys[i]);
  }
  std::vector<Image> converted = convert(stream, jobs);
  for (size_t i = 0; i < jobs.size(); ++i) *results[i] = std::move(converted[i]);
  return greys;
}

/// The search of one image.
struct ImageSearch {
  const Image* image;
  /// On the device.
  FeatureTally* tally;
  /// The room for candidates.
  size_t capacity = image->shape().pixels() / 16 + 1;
  Buffer keypoints;
  Buffer descriptors;
};

/// What searches need until their descriptors have been queued.
struct Detection {
  std::vector<Buffer> memory;
  std::vector<CandidateList> lists;
  std::unique_ptr<FeaturePyramids> pyramids;
};

class FeatureFinder {
 public:
  FeatureFinder(Stream& stream, const ImageView& region, const FeatureOptions& options)
      : stream_(stream), region_(region), options_(options) {}

  bool choosesOnDevice() const { return count_ <= StrongestCandidatesKernel::kMaxCount; }

  /// Only queues the work. The tallies are zeros.
  void searchOnDevice(std::span<ImageSearch> searches) {
    Detection detection = detect(searches);
    std::vector<StrongestCandidatesKernel> choices;
    std::vector<ChosenCandidates> chosen;
    for (size_t i = 0; i < searches.size(); ++i) {
      StrongestCandidatesKernel choice{
          .list = detection.lists[i], .count = uint32_t(count_), .tally = searches[i].tally};
      const Buffer& lists =
          detection.memory.emplace_back(stream_.array<KeypointCandidate>(2 * choice.room()));
      choice.sorted = lists.data<KeypointCandidate>();
      choice.binned = choice.sorted + choice.room();
      choices.push_back(choice);
      chosen.push_back(withResults(searches[i], choice.sorted, choice.room(), searches[i].capacity));
    }
    runBatch(stream_, choices);
    detection.pyramids->describe(stream_, chosen);
  }

  /// False if the list has overflowed, or the device chose too few.
  bool isComplete(const ImageSearch& search, const FeatureTally& tally) const {
    return tally.found <= search.capacity && (tally.keypoints == count_ || tally.omits == 0);
  }

  /// For any count. If more candidates come than there is room for, it runs again with room for all. Gives
  /// the number of keypoints.
  uint32_t searchWithHost(ImageSearch& search) {
    for (;;) {
      stream_.zero(search.tally, sizeof(FeatureTally));
      const Detection detection = detect({&search, 1});
      const size_t found = stream_.download(&search.tally->found, 1)[0];
      if (found > std::exchange(search.capacity, std::max(found, search.capacity))) continue;
      std::vector<KeypointCandidate> all = stream_.download(detection.lists[0].candidates, found);
      const std::vector<KeypointCandidate> strongest = strongestCandidates(all, count_);
      if (strongest.empty()) return 0;
      const Buffer sorted = stream_.upload(std::span(strongest));
      const auto size = uint32_t(strongest.size());
      stream_.upload(&search.tally->chosen, &size, sizeof size);
      const ChosenCandidates chosen = withResults(search, sorted.data<KeypointCandidate>(), size, size);
      detection.pyramids->describe(stream_, {&chosen, 1});
      return stream_.download(&search.tally->keypoints, 1)[0];
    }
  }

 private:
  Detection detect(std::span<const ImageSearch> searches) {
    Detection detection;
    auto* bins = detection.memory.emplace_back(stream_.array<ScoreBins>(searches.size())).data<ScoreBins>();
    stream_.zero(bins, searches.size() * sizeof(ScoreBins));
    std::vector<const Image*> images;
    for (const ImageSearch& search : searches) {
      const Buffer& candidates =
          detection.memory.emplace_back(stream_.array<KeypointCandidate>(search.capacity));
      detection.lists.push_back(
          {candidates.data<KeypointCandidate>(), &search.tally->found, search.capacity, region_, bins++});
      images.push_back(search.image);
    }
    const std::vector<Image> greys = greysForFeatures(stream_, images, options_);
    detection.pyramids = options_.method == FeatureMethod::Sift
                             ? detectSift(stream_, greys, detection.lists, options_.contrast)
                             : detectOrb(stream_, greys, detection.lists);
    return detection;
  }

  /// Gives the search room for the keypoints of so many candidates.
  ChosenCandidates withResults(ImageSearch& search, const KeypointCandidate* sorted, uint32_t room,
                               size_t candidates) {
    const size_t keypointsEach = options_.method == FeatureMethod::Sift ? kSiftMaxAngles : 1;
    const auto limit = uint32_t(std::min(count_, candidates * keypointsEach));
    search.keypoints = stream_.array<OrientedKeypoint>(limit);
    search.descriptors = stream_.array<uint8_t>(limit * descriptorLength(options_.method));
    return {sorted,
            room,
            search.tally,
            limit,
            search.keypoints.data<OrientedKeypoint>(),
            search.descriptors.data()};
  }

  Stream& stream_;
  ImageView region_;
  const FeatureOptions& options_;
  size_t count_ = options_.maxCount == 0 ? SIZE_MAX : options_.maxCount;
};

/// How many of the first searches have their pyramids at once: at least one.
size_t nextGroupOf(std::span<const ImageSearch> searches, FeatureMethod method) {
  size_t count = 0;
  for (uint64_t bytes = 0; count < searches.size(); ++count) {
    bytes += pyramidBytes(searches[count].image->shape(), method);
    if (bytes > kPyramidGroupBytes) break;
  }
  return std::max<size_t>(count, 1);
}

}  // namespace

std::vector<FoundFeatures> strongestFeatures(Stream& stream, std::span<const Image* const> images,
                                             const ImageView& region, const FeatureOptions& options) {
  const Buffer deviceTallies = stream.array<FeatureTally>(images.size());
  std::vector<ImageSearch> searches;
  for (size_t i = 0; i < images.size(); ++i)
    searches.push_back({images[i], deviceTallies.data<FeatureTally>() + i});
  FeatureFinder finder(stream, region, options);
  std::vector<FeatureTally> tallies(images.size());
  if (finder.choosesOnDevice()) {
    stream.zero(deviceTallies.data(), deviceTallies.size());
    for (std::span rest = searches; !rest.empty();) {
      const size_t count = nextGroupOf(rest, options.method);
      finder.searchOnDevice(rest.first(count));
      rest = rest.subspan(count);
    }
    stream.download(tallies.data(), deviceTallies.data(), deviceTallies.size());
  }

  const size_t length = descriptorLength(options.method);
  std::vector<FoundFeatures> results;
  std::vector<Download> pieces;
  for (size_t i = 0; i < images.size(); ++i) {
    ImageSearch& search = searches[i];
    const bool complete = finder.choosesOnDevice() && finder.isComplete(search, tallies[i]);
    search.capacity = std::max<size_t>(search.capacity, tallies[i].found);
    const size_t count = complete ? tallies[i].keypoints : finder.searchWithHost(search);
    Features features{options.method,
                      std::vector<Keypoint>(count),
                      {SampleType::U8, count, length},
                      Size{images[i]->width(), images[i]->height()}};
    pieces.push_back({features.keypoints.data(), search.keypoints.data(), count * sizeof(Keypoint)});
    pieces.push_back({features.descriptors.bytes.data(), search.descriptors.data(), count * length});
    results.push_back({std::move(features), {std::move(search.descriptors), count, length}});
  }
  downloadTogether(stream, pieces);
  return results;
}

}  // namespace warpix
