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

  // These take inputs as Shot::describe does, and throw an Error if their descriptors are of another kind.
  std::vector<Registration> locate(Stream& stream, std::span<const Shot* const> inputs,
                                   const RegistrationOptions& options) const {
    return warpix::locate(stream, inputs, *shot_, options, &cache_);
  }
  std::vector<std::vector<Match>> match(Stream& stream, std::span<const Shot* const> inputs,
                                        const MatchOptions& options) const;
  std::vector<std::vector<Match>> nearest(Stream& stream, std::span<const Shot* const> inputs, Metric metric,
                                          size_t k) const;

  Metric defaultMetricFor(std::optional<FeatureMethod> input) const {
    return defaultMetric(input ? input : features().method);
  }

  /// The input beside the reference, with a dark ground for a side that is a file of features.
  Drawing drawingWith(Stream& stream, const Shot& input) const;

 private:
  std::vector<DeviceDescriptors> descriptorsOf(Stream& stream, std::span<const Shot* const> inputs) const;

  SearchMethod search_;
  uint64_t maxPixels_;
  Warnings warnings_;
  /// The image stays on the host, since any device may need it later.
  std::unique_ptr<const Shot> shot_;
  Features undescribed_;
  const Features* features_ = &undescribed_;
  ReferenceCache cache_;
};

/// Gives a finding for each shot.
using ShotExaminer = std::function<std::vector<std::any>(Stream&, std::span<const Shot* const>)>;

/// Consumer::examine() by way of the pages' shots.
std::vector<std::any> examineShots(Stream& stream, std::span<const Image* const> pages,
                                   const ShotExaminer& examine);

/// Hands images and files of features to `examine`, and then each to `relate`, whose report has the finding.
/// Their cost after matching is `cpuSeconds`, and they report up to `matchesEach` for a descriptor.
Analysis analysisAgainst(const std::shared_ptr<Reference>& reference, FeatureSources sources,
                         double cpuSeconds, size_t matchesEach, const ShotExaminer& examine,
                         const std::function<void(Report&, Stream&, const Shot&)>& relate);

}  // namespace warpix
