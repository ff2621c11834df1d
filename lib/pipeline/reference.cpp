#include "pipeline/reference.hpp"

#include <deque>

#include "pipeline/executor.hpp"
#include "pipeline/other_file.hpp"
#include "pipeline/registration/frame_layout.hpp"

namespace warpix {
namespace {

Image groundFor(const Features& features, uint64_t maxPixels) {
  if (!features.hasKeypoints())
    throw Error("--draw needs keypoints, and an NPY array holds only descriptors");
  Point reach = {1, 1};
  for (const Keypoint& keypoint : features.keypoints) {
    reach = {maxOf<double>(reach.x, keypoint.x + 1), maxOf<double>(reach.y, keypoint.y + 1)};
  }
  if (features.imageSize) reach = {double(features.imageSize->width), double(features.imageSize->height)};
  checkPixelLimit("the picture", reach.x, reach.y, maxPixels);
  return blankPicture({int(reach.x), int(reach.y)});
}

}  // namespace

void recordFit(Record& record, const Fit& fit, const RegistrationOptions& options, std::string_view foundBy) {
  if (fit.matrix) {
    record.set("matrix", fit.matrix->values);
  } else {
    record.setStatus(Status::NoModel, "no model: " + fit.problem);
  }
  record.set("match_count", fit.inlierMask.size());
  record.set("inlier_count", fit.inlierCount);
  if (fit.matrix) record.set("rmse", fit.rmse);
  if (fit.matrix && !foundBy.empty()) record.set("found_by", std::string(foundBy));
  if (options.recordsInlierMask) record.set("inlier_mask", fit.inlierMask);
}

Reference::Reference(const std::string& path, FeatureSources sources, SearchMethod search,
                     const ReadOptions& options, std::optional<int> channel)
    : search_(search), maxPixels_(options.maxPixels) {
  ByteSource file = ByteSource::open(path);
  if (std::optional<Features> stored = readStoredFeatures(file, sources)) {
    checkMatchable(stored->descriptors);
    shot_ = std::make_unique<Shot>(std::move(*stored));
    features_ = shot_->stored();
    return;
  }
  ImageReader reader(std::move(file), options);
  shot_ = std::make_unique<Shot>(readFirstFrame(reader, channel));
  warnings_ = warningsOfOtherFile("reference " + path + ": ", reader.takeWarnings());
  undescribed_ = {.method = method(), .imageSize = shot_->size()};
}

void Reference::describe(Executor& executor) {
  if (shot_->image() == nullptr || !firstFeatures(*shot_, search_)) return;
  executor.withStream(featureDemand(shot_->image()->shape(), method()).cpuSeconds,
                      [&](Stream& stream) { features_ = &shot_->features(stream, method()); });
}

std::vector<std::vector<Match>> Reference::match(Stream& stream, std::span<const Shot* const> inputs,
                                                 const MatchOptions& options) const {
  const std::vector<DeviceDescriptors> descriptors = descriptorsOf(stream, inputs);
  return matchDescriptors(stream, descriptors, cache_.descriptorsOf(stream, features()), options);
}

std::vector<std::vector<Match>> Reference::nearest(Stream& stream, std::span<const Shot* const> inputs,
                                                   Metric metric, size_t k) const {
  std::vector<std::vector<Match>> lists;
  for (const DeviceDescriptors& input : descriptorsOf(stream, inputs))
    lists.push_back(nearestNeighbours(stream, input, cache_.descriptorsOf(stream, features()), metric, k));
  return lists;
}

Drawing Reference::drawingWith(Stream& stream, const Shot& input) const {
  const auto pictureOf = [&](const Shot& shot) {
    return shot.image() != nullptr ? copyToHost(stream, *shot.image())
                                   : groundFor(*shot.stored(), maxPixels_);
  };
  return {pictureOf(input), pictureOf(*shot_)};
}

std::vector<DeviceDescriptors> Reference::descriptorsOf(Stream& stream,
                                                        std::span<const Shot* const> inputs) const {
  std::vector<DeviceDescriptors> descriptors = Shot::describe(stream, inputs, method());
  for (const Shot* input : inputs) checkComparable(input->features(stream, method()), features());
  return descriptors;
}

std::vector<std::any> examineShots(Stream& stream, std::span<const Image* const> pages,
                                   const ShotExaminer& examine) {
  std::deque<Shot> shots;
  std::vector<const Shot*> inputs;
  for (const Image* page : pages) inputs.push_back(&shots.emplace_back(*page));
  return examine(stream, inputs);
}

Analysis analysisAgainst(const std::shared_ptr<Reference>& reference, FeatureSources sources,
                         double cpuSeconds, size_t matchesEach, const ShotExaminer& examine,
                         const std::function<void(Report&, Stream&, const Shot&)>& relate) {
  const auto resultBytes = [=](size_t descriptors) {
    // A match, its points, and its text in the record and in the line.
    constexpr double kBytesPerMatch = 192;
    const size_t each = std::min(matchesEach, reference->features().descriptors.count);
    return uint64_t(std::min(kBytesPerMatch * double(descriptors) * double(each), 0x1p60));
  };
  Analysis analysis;
  analysis.reads = [](std::string_view extension) {
    return extension == "npz" || isImageExtension(extension);
  };
  analysis.start = [=](Executor& executor) { reference->describe(executor); };
  analysis.demand = [=](const Page& page) {
    checkOnePage(page.count, "features");
    Demand demand = featureDemand(page.shape, reference->method());
    demand.cpuSeconds += reference->matchSeconds(FeatureOptions().maxCount) + cpuSeconds;
    demand.bytes += resultBytes(FeatureOptions().maxCount);
    return demand;
  };
  analysis.examine = [=](Stream& stream, std::span<const Image* const> pages) {
    return examineShots(stream, pages, examine);
  };
  analysis.measure = [=](Report& report, Stream& stream, Image page) {
    report.task().warn(report.record(), reference->warnings());
    relate(report, stream, Shot(std::move(page)));
  };
  analysis.measureFile = [=](Report& report) {
    Task& task = report.task();
    auto stored =
        readStoredFeatures(task.source(), report.followsOperations() ? FeatureSources::Images : sources);
    if (!stored) return false;
    task.warn(report.record(), reference->warnings());
    const uint64_t bytes = 2 * stored->descriptors.bytes.size() + resultBytes(stored->descriptors.count);
    // A result leaves the budget before it is printed. One that is alone in it must not join others that
    // wait.
    if (bytes > task.settings().memoryBytes) task.waitForStdout();
    task.reserve(bytes);
    Stream& stream = task.stream(reference->matchSeconds(stored->descriptors.count) + cpuSeconds);
    const Shot input(std::move(*stored));
    report.finding = std::move(examine(stream, std::array{&input}).front());
    relate(report, stream, input);
    return true;
  };
  return analysis;
}

}  // namespace warpix
