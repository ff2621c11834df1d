// -r: what all inputs of a run are matched against. It is read, described and uploaded once.
#pragma once

#include "commands/command.hpp"
#include "commands/common/feature_input.hpp"
#include "core/point_pair.hpp"
#include "device/per_device.hpp"
#include "vision/features/matching.hpp"
#include "visualize/drawing.hpp"

namespace warpix {

/// -r and --features.
Options referenceOptions();

/// Any thread may use it.
class Reference {
 public:
  /// Reads referenceOptions(). `sources` says what the reference and the inputs may be.
  Reference(Invocation& call, FeatureSources sources);

  const Features& features() const { return described_.features; }
  /// On the host, or null if the reference is a file of features.
  const Image* image() const { return described_.image ? &*described_.image : nullptr; }
  /// How input images are to be described: as --features says, or else as the reference's file was.
  FeatureMethod method() const { return method_; }

  /// Reads and describes a task's input, and chooses its device. `laterCpuSeconds` is for what follows
  /// matching.
  DescribedInput describe(ReportTask& report, double laterCpuSeconds = 0) const;

  // These throw an Error if the input's descriptors are of another kind.

  /// With the default metric, ratio test and cross-check.
  std::vector<Match> match(Stream& stream, const Features& input) const;
  std::vector<Match> match(Stream& stream, const Features& input, const MatchOptions& options) const;
  std::vector<Match> nearest(Stream& stream, const Features& input, Metric metric, size_t k) const;

  Metric defaultMetricFor(const Features& input) const;

  /// Where the matches lie. Both sides have keypoints.
  std::vector<PointPair> pointsOf(const Features& input, const std::vector<Match>& matches) const;

  /// The input beside the reference, with a dark ground for a side that is a file of features.
  /// The input's image moves to the host.
  Drawing drawingWith(Stream& stream, DescribedInput& input) const;

 private:
  const DeviceDescriptors& descriptorsFor(Stream& stream, const Features& input) const;

  FeatureSources sources_;
  FeatureMethod method_;
  uint64_t maxPixels_;
  DescribedInput described_;
  PerDevice<DeviceDescriptors> descriptors_;
};

}  // namespace warpix
