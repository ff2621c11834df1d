// The features of an input or a reference, whether it is an image or holds them already.
#pragma once

#include "commands/common/region.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/features/features.hpp"

namespace warpix {

/// --features. Read it with `arguments.choice<FeatureMethod>("--features")`.
Option featureMethodOption();

/// The filter for folders of images and feature files.
bool isImageOrFeatureExtension(std::string_view extension);

/// What a command takes. Each includes those before it.
enum class FeatureSources {
  Images,
  FeatureFiles,
  /// A two-dimensional NPY array is then descriptors, and not an image.
  BareDescriptors,
};

/// For PageReader::prepare: what describing an image takes.
uint64_t featureMemoryBytes(const ImageShape& shape, FeatureMethod method);
double featureCpuSeconds(const ImageShape& shape, FeatureMethod method);

struct DescribedInput {
  Features features;
  /// If the input was an image.
  std::optional<Image> image;
};

/// What a file of features holds. Nothing for an image, of which nothing is taken from the source.
std::optional<Features> readStoredFeatures(ByteSource& source, FeatureSources sources);

void checkOnePageToDescribe(int pageCount);

/// Chooses the task's device, and leaves the image there. Features from a file come as they are, whatever the
/// options say. `laterCpuSeconds` is for the command's own kernels, given the number of features.
DescribedInput describeInput(ReportTask& report, FeatureSources sources, FeatureOptions options,
                             const Region* region, const std::function<double(size_t)>& laterCpuSeconds);

}  // namespace warpix
