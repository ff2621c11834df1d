// What all inputs of a run are matched against. It is read, described and uploaded once.
#pragma once

#include "pipeline/feature_input.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/locate.hpp"
#include "visualize/drawing.hpp"

namespace warpix {

/// Puts a fit's status and fields into a record. `foundBy` is a Registration's.
void recordFit(Record& record, const Fit& fit, const RegistrationOptions& options,
               std::string_view foundBy = {});

/// After describe(), any thread may use it.
class Reference {
 public:
  /// An estimate for locate() on one core, besides matching.
  static constexpr double kFitSeconds = 0.04;

  /// Reads a file of features, or decodes an image that is to be searched by `search`. Of a stack, that is
  /// its first frame, as FrameLayout has it.
  Reference(const std::string& path, FeatureSources sources, SearchMethod search, const ReadOptions& options,
            std::optional<int> channel);

  /// Of reading it, for the record of every input.
  const Warnings& warnings() const { return warnings_; }

  /// Finds the features that the search starts with, if any.
  void describe(Executor& executor);

  const Shot& shot() const { return *shot_; }
  /// For an image, only their method and its size until describe() has found some.
  const Features& features() const { return *features_; }
  /// How input images are to be described: like the reference.
  FeatureMethod method() const { return firstFeatures(*shot_, search_).value_or(FeatureMethod::Sift); }
  /// An estimate for matching this many descriptors on one core.
  double matchSeconds(size_t count) const {
    return 40e-12 * double(count) * double(features().descriptors.bytes.size());
  }

  Registration locate(Stream& stream, const Shot& input, const RegistrationOptions& options) const {
    return warpix::locate(stream, input, *shot_, options, &cache_);
  }

  // These throw an Error if the input's descriptors are of another kind.
  std::vector<Match> match(Stream& stream, const Features& input, const MatchOptions& options) const;
  std::vector<Match> nearest(Stream& stream, const Features& input, Metric metric, size_t k) const;

  Metric defaultMetricFor(const Features& input) const {
    return defaultMetric(input.method ? input.method : features().method);
  }

  /// The input beside the reference, with a dark ground for a side that is a file of features.
  Drawing drawingWith(Stream& stream, const Shot& input) const;

 private:
  const DeviceDescriptors& descriptorsFor(Stream& stream, const Features& input) const;

  SearchMethod search_;
  uint64_t maxPixels_;
  Warnings warnings_;
  /// The image stays on the host, since any device may need it later.
  std::unique_ptr<const Shot> shot_;
  Features undescribed_;
  const Features* features_ = &undescribed_;
  ReferenceCache cache_;
};

/// Hands each image or file of features to `relate`, whose cost after matching is
/// `cpuSeconds`, and which reports up to `matchesEach` for a descriptor.
Analysis analysisAgainst(const std::shared_ptr<Reference>& reference, FeatureSources sources,
                         double cpuSeconds, size_t matchesEach,
                         const std::function<void(Report&, Stream&, const Shot&)>& relate);

}  // namespace warpix
