// The features of the inputs of a run, found or read once and kept to its end.
#pragma once

#include "device/per_device.hpp"
#include "pipeline/feature_input.hpp"
#include "vision/features/matching.hpp"

namespace warpix {

struct DescribedInput {
  /// Nothing if it was not surveyed, or has a problem.
  std::optional<Features> features;
  /// The name of its image. Empty for a file of features that does not tell.
  std::string imageName;
  std::string problem;
  Warnings warnings;
  PerDevice<DeviceDescriptors> uploaded;

  void fail(std::string cause) {
    features.reset();
    problem = std::move(cause);
  }
};

/// The name of the image that a file such as a.jpg.txt or a.jpg.npz describes, or else nothing.
std::optional<std::string> imageNameWithin(std::string_view name);

/// Fills in the element at each input's `part`. Images are described by `method`, or else by SIFT, and a file
/// of features must not contradict it.
void describeInputs(Executor& executor, std::vector<Input> inputs, std::optional<FeatureMethod> method,
                    std::span<DescribedInput> described);

}  // namespace warpix
