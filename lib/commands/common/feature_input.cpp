#include "commands/common/feature_input.hpp"

#include "commands/framework/planning.hpp"
#include "core/error.hpp"
#include "io/feature_file.hpp"
#include "io/zip.hpp"

namespace warpix {

Option featureMethodOption() { return {"--features", "sift|orb", "How images are described", "sift"}; }

bool isImageOrFeatureExtension(std::string_view extension) {
  return extension == "npz" || isImageExtension(extension);
}

FeatureInput::FeatureInput(Source source, const ReadOptions& options, FeatureSources sources) {
  const bool isArchive = isZip(source.peek(kZipMagicBytes));
  if (isArchive && sources == FeatureSources::Images)
    throw Error("it is an archive, and this command needs an image");
  if (isArchive || (sources == FeatureSources::BareDescriptors && holdsFeatures(source))) {
    stored_ = readFeatures(source);
    return;
  }
  constexpr std::string_view kYamlMagic = "%YAML";
  if (asText(source.peek(kYamlMagic.size())) == kYamlMagic) {
    throw Error("YAML features are for OpenCV, and are not read back: save them with -f npz");
  }
  ImageReader& reader = reader_.emplace(std::move(source), options);
  if (reader.pageCount() > 1) {
    throw Error("it has {} pages, and features are found in one: save each page as a file",
                reader.pageCount());
  }
  shape_ = reader.shape();
}

uint64_t featureMemoryBytes(const ImageShape& shape, FeatureMethod method) {
  // SIFT holds six 16-bit images of four times the area at once. ORB holds 8-bit levels and their corners.
  const uint64_t perPixel = method == FeatureMethod::Sift ? 56 : 12;
  return 2 * shape.storageBytes() + perPixel * shape.pixels();
}

double featureCpuSeconds(const ImageShape& shape, FeatureMethod method) {
  return double(shape.pixels()) * (method == FeatureMethod::Sift ? 100e-9 : 10e-9);
}

uint64_t FeatureInput::memoryBytes(FeatureMethod method) const {
  return stored_.descriptors.bytes.size() + featureMemoryBytes(shape_, method);
}

double FeatureInput::cpuSeconds(FeatureMethod method) const { return featureCpuSeconds(shape_, method); }

DescribedInput FeatureInput::describe(Stream& stream, const FeatureOptions& options, Profile* profile) && {
  if (!reader_) return {std::move(stored_)};
  Image image;
  {
    const ScopedTimer timer(profile, "read and decode");
    image = reader_->read();
  }
  Features features = stream.onGpu() ? findFeatures(stream, stream.copyToDevice(image), options)
                                     : findFeatures(stream, image, options);
  return {std::move(features), std::move(image)};
}

DescribedInput describeInput(Task& task, FeatureSources sources, FeatureMethod method,
                             double laterCpuSeconds) {
  FeatureInput input(task.open(), task.settings().read, sources);
  task.reserve(input.memoryBytes(method));
  Stream& stream = task.stream(input.cpuSeconds(method) + laterCpuSeconds);
  return std::move(input).describe(stream, {method}, task.profile());
}

}  // namespace warpix
