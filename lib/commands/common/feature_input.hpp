// The features of an input or a reference, whether it is an image or holds them already.
#pragma once

#include "commands/framework/arguments.hpp"
#include "io/image_file.hpp"
#include "pipeline/runner.hpp"
#include "vision/features.hpp"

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

/// For Task::reserve and Task::stream: what describing an image takes.
uint64_t featureMemoryBytes(const ImageShape& shape, FeatureMethod method);
double featureCpuSeconds(const ImageShape& shape, FeatureMethod method);

struct DescribedInput {
  Features features;
  /// On the host, if the input was an image.
  std::optional<Image> image;
};

class FeatureInput {
 public:
  /// Reads all of a file of features, but only the header of an image.
  FeatureInput(Source source, const ReadOptions& options, FeatureSources sources);

  bool isImage() const { return reader_.has_value(); }
  /// Of an image.
  const ImageShape& shape() const { return shape_; }
  /// For Task::reserve and Task::stream: what describe() will take.
  uint64_t memoryBytes(FeatureMethod method) const;
  double cpuSeconds(FeatureMethod method) const;

  /// Decodes and describes an image. Features from a file come as they are, whatever the options say.
  DescribedInput describe(Stream& stream, const FeatureOptions& options, Profile* profile) &&;

 private:
  std::optional<ImageReader> reader_;
  ImageShape shape_;
  Features stored_;
};

/// All of the above for a task, whose device it chooses. `laterCpuSeconds` is for the command's own kernels.
DescribedInput describeInput(Task& task, FeatureSources sources, FeatureMethod method,
                             double laterCpuSeconds);

}  // namespace warpix
