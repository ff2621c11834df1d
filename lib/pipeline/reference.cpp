#include "pipeline/reference.hpp"

#include "pipeline/executor.hpp"
#include "pipeline/other_file.hpp"
#include "vision/estimation/pixel_refinement.hpp"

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

void recordFit(Record& record, const Fit& fit, const RegistrationOptions& options) {
  if (fit.matrix) {
    record.set("matrix", fit.matrix->values);
  } else {
    record.setStatus(Status::NoModel, "no model: " + fit.problem);
  }
  record.set("match_count", fit.inlierMask.size());
  record.set("inlier_count", fit.inlierCount);
  if (fit.matrix) record.set("rmse", fit.rmse);
  if (options.recordsInlierMask) record.set("inlier_mask", fit.inlierMask);
}

Reference::Reference(const std::string& path, FeatureSources sources, FeatureMethod method,
                     const ReadOptions& options)
    : method_(method), maxPixels_(options.maxPixels) {
  ByteSource file = ByteSource::open(path);
  if (std::optional<Features> stored = readStoredFeatures(file, sources)) {
    checkMatchable(stored->descriptors);
    method_ = stored->method.value_or(method);
    described_ = {std::move(*stored)};
    return;
  }
  ImageReader reader(std::move(file), options);
  checkOnePage(reader.pageCount(), "features");
  const Image& image = described_.image.emplace(reader.read());
  warnings_ = warningsOfOtherFile("reference " + path + ": ", reader.takeWarnings());
  described_.features = {.method = method, .imageSize = Size{image.width(), image.height()}};
}

void Reference::describe(Executor& executor) {
  if (!described_.image) return;
  const Image& image = *described_.image;
  executor.withStream(featureDemand(image.shape(), method_).cpuSeconds, [&](Stream& stream) {
    described_.features = findFeatures(stream, images_.imageOn(stream, image), {method_});
  });
}

std::vector<Match> Reference::match(Stream& stream, const Features& input,
                                    const MatchOptions& options) const {
  return matchDescriptors(stream, {stream, input.descriptors}, descriptorsFor(stream, input), options);
}

std::vector<Match> Reference::nearest(Stream& stream, const Features& input, Metric metric, size_t k) const {
  return nearestNeighbours(stream, {stream, input.descriptors}, descriptorsFor(stream, input), metric, k);
}

Registration Reference::locate(Stream& stream, const Features& input, const Image* image,
                               const RegistrationOptions& options) const {
  FitOptions fitting = options.fit;
  fitting.matchedInImages = true;
  Registration result{pointsOf(input, match(stream, input, {defaultMetricFor(input)}))};
  result.fit = fitModel(stream, result.pairs, fitting);
  if (input.keypoints.empty()) result.fit.problem = "the image has no features";
  if (features().keypoints.empty()) result.fit.problem = "the reference has no features";
  if (result.fit.matrix && options.refines && image != nullptr && described_.image)
    result.fit = refineOnPixels(stream, *image, images_.imageOn(stream, *described_.image), result.pairs,
                                result.fit, fitting);
  return result;
}

std::vector<PointPair> Reference::pointsOf(const Features& input, const std::vector<Match>& matches) const {
  std::vector<PointPair> pairs;
  pairs.reserve(matches.size());
  for (const Match& pair : matches) {
    const Keypoint& from = input.keypoints[pair.index];
    const Keypoint& to = features().keypoints[pair.referenceIndex];
    pairs.push_back({{from.x, from.y}, {to.x, to.y}});
  }
  return pairs;
}

Drawing Reference::drawingWith(Stream& stream, DescribedInput& input) const {
  if (input.image) input.image = stream.toHost(std::move(*input.image));
  const Image left = input.image ? Image() : groundFor(input.features, maxPixels_);
  const Image right = described_.image ? Image() : groundFor(features(), maxPixels_);
  return {input.image ? *input.image : left, described_.image ? *described_.image : right};
}

const DeviceDescriptors& Reference::descriptorsFor(Stream& stream, const Features& input) const {
  const Descriptors& own = features().descriptors;
  if (input.descriptors.type != own.type || input.descriptors.length != own.length) {
    throw Error("it has {} and the reference has {}; describe both in the same way", warpix::describe(input),
                warpix::describe(features()));
  }
  return descriptors_.get(stream, [&] { return DeviceDescriptors(stream, own); });
}

Analysis analysisAgainst(const std::shared_ptr<Reference>& reference, FeatureSources sources,
                         double cpuSeconds, size_t matchesEach,
                         const std::function<void(Report&, Stream&, DescribedInput)>& relate) {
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
  analysis.measure = [=](Report& report, Stream& stream, Image page) {
    report.task().warn(report.record(), reference->warnings());
    Features features = findFeatures(stream, page, {reference->method()});
    relate(report, stream, {std::move(features), std::move(page)});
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
    relate(report, stream, {std::move(*stored)});
    return true;
  };
  return analysis;
}

}  // namespace warpix
