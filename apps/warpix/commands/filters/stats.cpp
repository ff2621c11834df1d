#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "core/text.hpp"
#include "vision/filters/statistics.hpp"

namespace warpix {
namespace {

/// Pools all the pages of an input.
class StatsReport final : public Report {
 public:
  StatsReport(const ReportSink& sink, Task& task, bool withHistograms)
      : Report(sink, task), withHistograms_(withHistograms) {}

  std::optional<Demand> plan(const PageTrace& trace) override {
    if (pages_ == 0) shape_ = trace.page.shape;
    pages_ = trace.page.count;
    // The bins of floats follow from the range of all pages.
    readsTwice_ = withHistograms_ && shape_.type == SampleType::F32 && pages_ > 1;
    return Demand{.cpuSeconds = 0.5e-9 * double(trace.page.shape.storageBytes()),
                  .anotherPass = readsTwice_ && taken_ < pages_};
  }

  void take(Stream& stream, Image page, const Metadata& /*metadata*/) override {
    const bool firstPass = taken_++ < pages_;
    if (page.type() != shape_.type || page.channels() != shape_.channels)
      throw Error("its pages cannot be pooled: one is {}, another {}", describe(shape_),
                  describe(page.shape()));
    if (firstPass) {
      const std::vector<ChannelStatistics> own = measureChannels(stream, page);
      channels_.resize(own.size());
      for (size_t c = 0; c < own.size(); ++c) channels_[c].merge(own[c]);
    }
    if (!withHistograms_ || (firstPass && readsTwice_)) return;
    const std::vector<Histogram> own = histogramsOf(stream, page, channels_);
    histograms_.resize(own.size());
    for (size_t c = 0; c < own.size(); ++c) {
      for (size_t bin = 0; bin < own[c].size(); ++bin) histograms_[c][bin] += own[c][bin];
    }
  }

  void finish() override {
    std::vector<float> least, greatest;
    std::vector<double> means, deviations;
    std::vector<uint64_t> nonFinite;
    for (const ChannelStatistics& channel : channels_) {
      const bool empty = channel.count == 0;
      least.push_back(empty ? NAN : channel.least);
      greatest.push_back(empty ? NAN : channel.greatest);
      means.push_back(empty ? NAN : channel.mean);
      deviations.push_back(empty ? NAN : channel.standardDeviation());
      nonFinite.push_back(channel.nonFinite);
    }
    record().set("size", std::array{shape_.width, shape_.height});
    if (pages_ > 1) record().set("pages", pages_);
    record().set("min", least);
    record().set("max", greatest);
    record().set("mean", means);
    record().set("stddev", deviations);
    if (shape_.type == SampleType::F32) record().set("non_finite", nonFinite);
    if (withHistograms_) record().set("histogram", histograms_);
    for (size_t c = 0; c < means.size() && format() == "csv"; ++c) {
      write(fmt::format("{},{},{},{},{},{}\n", csvField(task().input().name), c, least[c], greatest[c],
                        means[c], deviations[c]));
    }
    Report::finish();
  }

 private:
  bool withHistograms_;
  bool readsTwice_ = false;
  ImageShape shape_;
  int pages_ = 0;
  int taken_ = 0;
  std::vector<ChannelStatistics> channels_;
  std::vector<Histogram> histograms_;
};

struct StatsStep : Step {
  Flag<bool> histogram = flags.toggle("--histogram", "Also count each channel's samples in 256 bins");
  ReportFlags reports{flags, "json|csv"};

  void build(Pipeline& pipeline) const override {
    const auto begin = [withHistograms = *histogram](const ReportSink& sink, Task& task) {
      return std::make_unique<StatsReport>(sink, task, withHistograms);
    };
    const Analysis analysis{.formats = {{"csv", "csv", "file,channel,min,max,mean,stddev"}}, .begin = begin};
    if (reports.connect(pipeline, analysis) == "csv" && *histogram && !pipeline.settings.json)
      throw UsageError("--histogram goes into records, not into a CSV table");
  }
};

}  // namespace

Command statsCommand() {
  return {
      .name = "stats",
      .summary = "Measure each channel's range, mean, spread and histogram",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix stats photos/ -o stats.csv", "warpix stats --histogram scan.tif"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<StatsStep>,
  };
}

}  // namespace warpix
