// NPZ archives of features, and NPY arrays of descriptors.
#include "formats/data/feature_file.hpp"
#include "io/zip.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  // Half of the inputs have their arrays packed anew, or hardly any change would get past the checksums.
  MemorySink repacked;
  if (input.size() % 2 == 0 && isZip(input)) {
    std::vector<ZipMember> members;
    size_t at = 0;
    for (const char* name : {"keypoints.npy", "descriptors.npy", "method.npy", "version.npy"}) {
      at = asText(input).find("\x93NUMPY", at + 1);
      if (at == std::string_view::npos) break;
      members.push_back({name, std::string(asText(input.subspan(at)))});
    }
    writeZip(repacked, members);
    input = asBytes(repacked.contents());
  }
  ByteSource source(input);
  if (!holdsFeatures(source)) return;
  const Features features = readFeatures(source);
  require(features.keypoints.empty() || features.keypoints.size() == features.descriptors.count);
}
