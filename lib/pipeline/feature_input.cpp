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
  // SIFT holds six 16-bit images of four times the area at once. ORB holds 8-bit levels and their corners.
  const bool sift = method == FeatureMethod::Sift;
  return {(sift ? 56 : 12) * shape.pixels(), (sift ? 100e-9 : 10e-9) * double(shape.pixels())};
}

void checkOnePage(int pageCount, std::string_view what) {
  if (pageCount > 1)
    throw Error("it has {} pages, and {} are found in one: save each page as a file", pageCount, what);
}

}  // namespace warpix
