#include "core/features.hpp"

#include "core/text.hpp"

namespace warpix {

const char* methodName(FeatureMethod method) { return method == FeatureMethod::Sift ? "sift" : "orb"; }

std::optional<FeatureMethod> methodNamed(std::string_view name) {
  for (const FeatureMethod method : {FeatureMethod::Sift, FeatureMethod::Orb}) {
    if (name == methodName(method)) return method;
  }
  return std::nullopt;
}

size_t descriptorLength(FeatureMethod method) { return method == FeatureMethod::Sift ? 128 : 32; }

std::string describe(const Features& features) {
  if (features.method) return features.method == FeatureMethod::Sift ? "SIFT descriptors" : "ORB descriptors";
  const Descriptors& descriptors = features.descriptors;
  return "descriptors of " +
         counted(descriptors.length, descriptors.type == SampleType::F32 ? "float" : "byte");
}

}  // namespace warpix
