// The features of an input or a reference, whether it is an image or holds them already.
#pragma once

#include "pipeline/sink.hpp"
#include "vision/features/features.hpp"

namespace warpix {

/// What a command takes. Each includes those before it.
enum class FeatureSources {
  Images,
  FeatureFiles,
  /// A two-dimensional NPY array is then descriptors, and not an image.
  BareDescriptors,
};

/// What a file of features holds. Nothing for an image, of which nothing is taken from the source.
std::optional<Features> readStoredFeatures(ByteSource& source, FeatureSources sources);

/// What describing a page takes, when it is examined.
Demand featureDemand(const ImageShape& shape, FeatureMethod method);

/// The Features of each page.
std::vector<std::any> examineFeatures(Stream& stream, std::span<const Image* const> pages,
                                      const FeatureOptions& options);

/// Refuses a file of several pages. `what` is such as "features".
void checkOnePage(int pageCount, std::string_view what);

}  // namespace warpix
