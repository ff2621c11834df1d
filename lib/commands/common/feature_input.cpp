#include "commands/common/feature_input.hpp"

#include "core/error.hpp"
#include "formats/data/feature_file.hpp"
#include "io/zip.hpp"

namespace warpix {

Option featureMethodOption() { return {"--features", "sift|orb", "How images are described", "sift"}; }

bool isImageOrFeatureExtension(std::string_view extension) {
  return extension == "npz" || isImageExtension(extension);
}

std::optional<Features> readStoredFeatures(ByteSource& source, FeatureSources sources) {
  const bool isArchive = isZip(source.peek(kZipMagicBytes));
  if (isArchive && sources == FeatureSources::Images)
    throw Error("it is an archive, and this command needs an image");
  if (isArchive || (sources == FeatureSources::BareDescriptors && holdsFeatures(source)))
    return readFeatures(source);
  constexpr std::string_view kYamlMagic = "%YAML";
  if (asText(source.peek(kYamlMagic.size())) == kYamlMagic) {
    throw Error("YAML features are for OpenCV, and are not read back: save them with -f npz");
  }
  return std::nullopt;
}

void checkOnePageToDescribe(int pageCount) {
  if (pageCount > 1)
    throw Error("it has {} pages, and features are found in one: save each page as a file", pageCount);
}

uint64_t featureMemoryBytes(const ImageShape& shape, FeatureMethod method) {
  // SIFT holds six 16-bit images of four times the area at once. ORB holds 8-bit levels and their corners.
  const uint64_t perPixel = method == FeatureMethod::Sift ? 56 : 12;
  return perPixel * shape.pixels();
}

double featureCpuSeconds(const ImageShape& shape, FeatureMethod method) {
  return double(shape.pixels()) * (method == FeatureMethod::Sift ? 100e-9 : 10e-9);
}

DescribedInput describeInput(ReportTask& report, FeatureSources sources, FeatureOptions options,
                             const Region* region, const std::function<double(size_t)>& laterCpuSeconds) {
  Task& task = report.task();
  ByteSource source = task.open();
  if (auto stored = readStoredFeatures(source, report.followsSteps() ? FeatureSources::Images : sources)) {
    task.reserve(stored->descriptors.bytes.size());
    task.stream(laterCpuSeconds(stored->descriptors.count));
    return {std::move(*stored)};
  }
  PageReader pages = report.openPages(std::move(source));
  checkOnePageToDescribe(pages.pageCount());
  const ImageShape shape = pages.page();
  Stream& stream =
      pages.prepare(featureMemoryBytes(shape, options.method),
                    featureCpuSeconds(shape, options.method) + laterCpuSeconds(options.maxCount));
  Image image = pages.read(stream);
  if (region != nullptr) options.region = region->on(stream);
  Features features = findFeatures(stream, image, options);
  return {std::move(features), std::move(image)};
}

}  // namespace warpix
