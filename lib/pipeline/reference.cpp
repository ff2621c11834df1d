#include "pipeline/reference.hpp"

#include "commands/common/named_file.hpp"
#include "core/error.hpp"

namespace warpix {
namespace {

/// A rough figure for one core.
double searchSeconds(size_t queries, const Descriptors& references) {
  return 40e-12 * double(queries) * double(references.bytes.size());
}

/// The image stays on the host, since any device may need it later.
DescribedInput describeOnHost(Stream& stream, Image image, FeatureMethod method) {
  Features features = stream.onGpu() ? findFeatures(stream, stream.copyToDevice(image), {method})
                                     : findFeatures(stream, image, {method});
  return {std::move(features), std::move(image)};
}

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

Options referenceOptions() {
  return {{.name = "--reference",
           .value = "FILE",
           .help = "What every input is matched against",
           .shortName = "-r",
           .readsFile = true},
          featureMethodOption()};
}

Reference::Reference(Invocation& call, FeatureSources sources)
    : sources_(sources),
      method_(call.arguments.choice<FeatureMethod>("--features")),
      maxPixels_(call.settings().read.maxPixels) {
  DeviceChooser& devices = call.runner.devices();
  const auto load = [&](bool cpuOnly) {
    readNamedFile(call.arguments, "--reference", [&](ByteSource source) {
      if (std::optional<Features> stored = readStoredFeatures(source, sources)) {
        described_ = {std::move(*stored)};
      } else {
        ImageReader reader(std::move(source), call.settings().read);
        checkOnePageToDescribe(reader.pageCount());
        const double seconds = featureCpuSeconds(reader.shape(), method_);
        described_ = describeOnHost(*(cpuOnly ? call.runner.streams().lease(false) : devices.lease(seconds)),
                                    reader.read(), method_);
      }
      checkMatchable(features().descriptors);
    });
  };
  try {
    load(false);
  } catch (const DeviceError&) {
    if (!devices.fallsBack()) throw;
    load(true);
  }
  const FeatureMethod own = features().method.value_or(method_);
  if (own != method_ && call.arguments.has("--features")) {
    throw UsageError("--features {} contradicts the reference, which holds {}", methodName(method_),
                     warpix::describe(features()));
  }
  method_ = own;
}

DescribedInput Reference::describe(ReportTask& report, double laterCpuSeconds) const {
  return describeInput(report, sources_, {method_}, nullptr, [&](size_t count) {
    return searchSeconds(count, features().descriptors) + laterCpuSeconds;
  });
}

std::vector<Match> Reference::match(Stream& stream, const Features& input) const {
  return match(stream, input, {defaultMetricFor(input)});
}

std::vector<Match> Reference::match(Stream& stream, const Features& input,
                                    const MatchOptions& options) const {
  return matchDescriptors(stream, {stream, input.descriptors}, descriptorsFor(stream, input), options);
}

std::vector<Match> Reference::nearest(Stream& stream, const Features& input, Metric metric, size_t k) const {
  return nearestNeighbours(stream, {stream, input.descriptors}, descriptorsFor(stream, input), metric, k);
}

Metric Reference::defaultMetricFor(const Features& input) const {
  return defaultMetric(input.method ? input.method : features().method);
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

}  // namespace warpix
