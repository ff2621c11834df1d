// NPZ archives of features, and NPY arrays of descriptors.
#include "io/feature_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  Source source(input);
  if (!holdsFeatures(source)) return;
  const Features features = readFeatures(source);
  require(features.keypoints.empty() || features.keypoints.size() == features.descriptors.count);
}
