// Matches the inputs of a run with each other, into one file.
#pragma once

#include "pipeline/matching/image_pairs.hpp"
#include "pipeline/sink.hpp"
#include "vision/features/matching.hpp"

namespace warpix {

struct PairsRequest {
  ImagePairing pairing;
  /// As describeInputs takes it.
  std::optional<FeatureMethod> method;
  /// Without one, the descriptors' own.
  std::optional<Metric> metric;
  double ratio;
  bool crossCheck;
};

/// `path` and `format` are those of -o and -f.
std::unique_ptr<Sink> pairsSink(const PairsRequest& request, const std::optional<std::string>& path,
                                const std::optional<std::string>& format);

}  // namespace warpix
