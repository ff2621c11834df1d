#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "core/text.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/statistics.hpp"

namespace warpix {
namespace {

/// What has been measured of some pages of one depth and number of channels.
struct PooledPages {
  /// Of the first.
  ImageShape shape;
  bool anyNoData = false;
  std::vector<ChannelStatistics> channels;
  std::vector<Histogram> histograms;

  bool suits(const ImageShape& other) const {
    return other.type == shape.type && other.channels == shape.channels;
  }

  void add(const std::vector<ChannelStatistics>& more) {
    channels.resize(more.size());
    for (size_t c = 0; c < more.size(); ++c) channels[c].merge(more[c]);
  }

  void add(const std::vector<Histogram>& more) {
    histograms.resize(more.size());
    for (size_t c = 0; c < more.size(); ++c) {
      for (size_t bin = 0; bin < more[c].size(); ++bin) histograms[c][bin] += more[c][bin];
    }
  }

  /// Sets the fields, and gives the rows of a table.
  std::string report(Record& record, bool total) const {
    std::vector<float> least, greatest;
    std::vector<double> means, deviations, unitMeans, unitDeviations;
    std::vector<uint64_t> counts, nonFinite, gaps;
    std::string rows;
    for (const ChannelStatistics& channel : channels) {
      const bool empty = channel.count == 0;
      least.push_back(empty ? NAN : channel.least);
      greatest.push_back(empty ? NAN : channel.greatest);
      means.push_back(empty ? NAN : channel.mean);
      deviations.push_back(empty ? NAN : channel.standardDeviation());
      unitMeans.push_back(means.back() / whiteOf(shape.type));
      unitDeviations.push_back(deviations.back() / whiteOf(shape.type));
      rows += fmt::format("{},{},{},{},{},{}\n", csvField(record.file()), counts.size(), least.back(),
                          greatest.back(), means.back(), deviations.back());
      counts.push_back(channel.count);
      nonFinite.push_back(channel.nonFinite);
      gaps.push_back(channel.gaps);
    }
    record.set("min", least);
    record.set("max", greatest);
    record.set("mean", means);
    record.set("stddev", deviations);
    if (total) {
      record.set("unit_mean", unitMeans);
      record.set("unit_stddev", unitDeviations);
    }
    if (total || anyNoData) record.set("count", counts);
    if (anyNoData) record.set("no_data", gaps);
    if (shape.type == SampleType::F32) record.set("non_finite", nonFinite);
    if (!histograms.empty()) record.set("histogram", histograms);
    return rows;
  }
};

/// Inputs join it one at a time and in their order, so its digits do not depend on threads or batches.
struct StatsTotal {
  PooledPages pool;
  std::string firstName;
  uint64_t files = 0;

  void add(const std::string& name, const PooledPages& input) {
    if (files == 0) {
      pool.shape = input.shape;
      firstName = name;
    }
    if (!pool.suits(input.shape)) {
      throw Error("it is {}, but the first input, {}, is {}; give an earlier step --channels and --depth",
                  describe(input.shape), firstName, describe(pool.shape));
    }
    ++files;
    pool.anyNoData = pool.anyNoData || input.anyNoData;
    pool.add(input.channels);
    pool.add(input.histograms);
  }
};

/// Pools all the pages of an input.
class StatsReport final : public Report {
 public:
  StatsReport(const ReportSink& sink, Task& task, bool withHistograms, StatsTotal* total)
      : Report(sink, task), withHistograms_(withHistograms), total_(total) {}

  std::optional<Demand> plan(const PageTrace& trace) override {
    const ImageShape& shape = trace.page.shape;
    if (pages_ == 0) pool_.shape = shape;
    pages_ = trace.page.count;
    // The bins of floats follow from the range of all pages.
    const bool binsFloats = withHistograms_ && pool_.shape.type == SampleType::F32;
    if (binsFloats && total_ != nullptr)
      throw Error("--total cannot add histograms of floats, whose bins follow each input's own range");
    readsTwice_ = binsFloats && pages_ > 1;
    return Demand{.bytes = hasBands(shape) ? shape.pixels() * 3 * bytesPerSample(shape.type) : 0,
                  .cpuSeconds = 0.5e-9 * double(shape.storageBytes()),
                  .anotherPass = readsTwice_ && taken_ < pages_,
                  .inOrder = total_ != nullptr};
  }

  void take(Stream& stream, Image page, const Metadata& /*metadata*/) override {
    const bool firstPass = taken_++ < pages_;
    if (!pool_.suits(page.shape()))
      throw Error("its pages cannot be pooled: one is {}, another {}", describe(pool_.shape),
                  describe(page.shape()));
    pool_.anyNoData = pool_.anyNoData || mayHaveGaps(page.shape());
    if (firstPass) pool_.add(measureChannels(stream, page));
    if (withHistograms_ && !(firstPass && readsTwice_)) pool_.add(histogramsOf(stream, page, pool_.channels));
  }

  void finish() override {
    if (total_ != nullptr) {
      task().becomeUnrepeatable();
      return total_->add(task().input().name, pool_);
    }
    record().set("size", std::array{pool_.shape.width, pool_.shape.height});
    if (pages_ > 1) record().set("pages", pages_);
    const std::string rows = pool_.report(record(), false);
    if (format() == "csv") write(rows);
    Report::finish();
  }

 private:
  bool withHistograms_;
  /// Null without --total.
  StatsTotal* total_;
  bool readsTwice_ = false;
  int pages_ = 0;
  int taken_ = 0;
  PooledPages pool_;
};

struct StatsStep : Step {
  Flag<bool> histogram = flags.toggle("--histogram", "Also count each channel's samples in 256 bins");
  Flag<bool> total = flags.toggle("--total", "One record over all pixels of all inputs");
  ReportFlags reports{flags, "json|csv"};

  void build(Pipeline& pipeline) const override {
    const std::shared_ptr<StatsTotal> all = *total ? std::make_shared<StatsTotal>() : nullptr;
    const auto begin = [all, withHistograms = *histogram](const ReportSink& sink, Task& task) {
      return std::make_unique<StatsReport>(sink, task, withHistograms, all.get());
    };
    Analysis analysis{.formats = {{"csv", "csv", "file,channel,min,max,mean,stddev"}}, .begin = begin};
    if (all) {
      analysis.total = [all](Record& record) {
        record.set("files", all->files);
        return all->pool.report(record, true);
      };
    }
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
      .examples = {"warpix stats photos/ -o stats.csv", "warpix stats --histogram scan.tif",
                   "warpix stats --total burst/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<StatsStep>,
  };
}

}  // namespace warpix
