// What all inputs of a run are matched against. It is read, described and uploaded once.
#pragma once

#include "device/per_device.hpp"
#include "pipeline/feature_input.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/estimation/robust_fit.hpp"
#include "vision/features/matching.hpp"
#include "visualize/drawing.hpp"

namespace warpix {

struct Registration {
  std::vector<PointPair> pairs;
  Fit fit;
};

struct RegistrationOptions {
  FitOptions fit;
  bool refines = true;
  bool recordsInlierMask = false;
};

/// Puts a fit's status and fields into a record.
void recordFit(Record& record, const Fit& fit, const RegistrationOptions& options);

/// After describe(), any thread may use it.
class Reference {
 public:
  /// An estimate for locate() on one core, besides matching.
  static constexpr double kFitSeconds = 0.04;

  /// Reads a file of features, or decodes an image that is to be described by `method`.
  Reference(const std::string& path, FeatureSources sources, FeatureMethod method,
            const ReadOptions& options);

  /// Of reading it, for the record of every input.
  const Warnings& warnings() const { return warnings_; }

  /// Finds the features of an image. Until then, features() has only their method and the image's size.
  void describe(Executor& executor);

  const Features& features() const { return described_.features; }
  /// How input images are to be described: like the reference.
  FeatureMethod method() const { return method_; }
  /// An estimate for matching this many descriptors on one core.
  double matchSeconds(size_t count) const {
    return 40e-12 * double(count) * double(features().descriptors.bytes.size());
  }

  // These throw an Error if the input's descriptors are of another kind.
  std::vector<Match> match(Stream& stream, const Features& input, const MatchOptions& options) const;
  std::vector<Match> nearest(Stream& stream, const Features& input, Metric metric, size_t k) const;
  /// Where the input lies on the reference. `image` is on the stream's device, or null for a file of
  /// features.
  Registration locate(Stream& stream, const Features& input, const Image* image,
                      const RegistrationOptions& options) const;

  Metric defaultMetricFor(const Features& input) const {
    return defaultMetric(input.method ? input.method : features().method);
  }
  /// Where the matches lie. Both sides have keypoints.
  std::vector<PointPair> pointsOf(const Features& input, const std::vector<Match>& matches) const;

  /// The input beside the reference, with a dark ground for a side that is a file of features. The input's
  /// image moves to the host.
  Drawing drawingWith(Stream& stream, DescribedInput& input) const;

 private:
  const DeviceDescriptors& descriptorsFor(Stream& stream, const Features& input) const;

  FeatureMethod method_;
  uint64_t maxPixels_;
  Warnings warnings_;
  /// The image stays on the host, since any device may need it later.
  DescribedInput described_;
  PerDevice<DeviceDescriptors> descriptors_;
  PerDevice<Image> images_;
};

/// Describes each image or reads each file of features, for `relate`, whose cost after matching is
/// `cpuSeconds`, and which reports up to `matchesEach` for a descriptor.
Analysis analysisAgainst(const std::shared_ptr<Reference>& reference, FeatureSources sources,
                         double cpuSeconds, size_t matchesEach,
                         const std::function<void(Report&, Stream&, DescribedInput)>& relate);

}  // namespace warpix
