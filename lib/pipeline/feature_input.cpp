#include "pipeline/feature_input.hpp"

#include "formats/data/feature_file.hpp"
#include "io/zip.hpp"

namespace warpix {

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

Demand featureDemand(const ImageShape& shape, FeatureMethod method) {
  // The default number of features, on the device and on the host.
  const uint64_t results = 2 * FeatureOptions().maxCount * (sizeof(Keypoint) + descriptorLength(method));
  return {.bytes = results,
          .cpuSeconds = (method == FeatureMethod::Sift ? 100e-9 : 10e-9) * double(shape.pixels()),
          .examined = true,
          .pyramidBytes = pyramidBytes(shape, method)};
}

std::vector<std::any> examineFeatures(Stream& stream, std::span<const Image* const> pages,
                                      const FeatureOptions& options) {
  std::vector<std::any> findings;
  for (FoundFeatures& found : findFeatures(stream, pages, options))
    findings.emplace_back(std::move(found.features));
  return findings;
}

void checkOnePage(int pageCount, std::string_view what) {
  if (pageCount > 1)
    throw Error("it has {} pages, and {} are found in one: save each page as a file", pageCount, what);
}

}  // namespace warpix
