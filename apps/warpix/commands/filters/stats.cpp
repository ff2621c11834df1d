#include "commands/commands.hpp"
#include "core/error.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "vision/filters/statistics.hpp"

namespace warpix {
namespace {

/// Of all the pages of an input.
struct InputStatistics {
  ImageShape shape;
  std::vector<ChannelStatistics> channels;
  std::vector<Histogram> histograms;

  void countLevels(Stream& stream, const Image& page) {
    const std::vector<Histogram> own = histogramsOf(stream, page, channels);
    histograms.resize(own.size());
    for (size_t c = 0; c < own.size(); ++c) {
      for (size_t bin = 0; bin < own[c].size(); ++bin) histograms[c][bin] += own[c][bin];
    }
  }
};

void visitPages(PageReader& pages, const std::function<void(Stream&, const Image&)>& visit) {
  for (int index = 0; index < pages.pageCount(); ++index) {
    const ImageShape shape = pages.page();
    Stream& stream = pages.prepare(0, 0.5e-9 * double(shape.storageBytes()));
    visit(stream, pages.read(stream));
  }
}

InputStatistics measureInput(PageReader& pages, bool withHistograms) {
  InputStatistics found{pages.page()};
  found.channels.resize(found.shape.channels);
  // The bins of floats follow from the range of all pages.
  const bool readsTwice = withHistograms && found.shape.type == SampleType::F32 && pages.pageCount() > 1;
  visitPages(pages, [&](Stream& stream, const Image& page) {
    if (page.type() != found.shape.type || page.channels() != found.shape.channels)
      throw Error("its pages cannot be pooled: one is {}, another {}", describe(found.shape),
                  describe(page.shape()));
    const std::vector<ChannelStatistics> own = measureChannels(stream, page);
    for (size_t c = 0; c < own.size(); ++c) found.channels[c].merge(own[c]);
    if (withHistograms && !readsTwice) found.countLevels(stream, page);
  });
  if (readsTwice) {
    pages.startCopy(std::nullopt);
    visitPages(pages, [&](Stream& stream, const Image& page) { found.countLevels(stream, page); });
  }
  return found;
}

void processStats(ReportTask& report, bool withHistograms) {
  PageReader pages = report.openPages();
  const InputStatistics found = measureInput(pages, withHistograms);
  std::vector<float> least, greatest;
  std::vector<double> means, deviations;
  std::vector<uint64_t> nonFinite;
  for (const ChannelStatistics& channel : found.channels) {
    const bool empty = channel.count == 0;
    least.push_back(empty ? NAN : channel.least);
    greatest.push_back(empty ? NAN : channel.greatest);
    means.push_back(empty ? NAN : channel.mean);
    deviations.push_back(empty ? NAN : channel.standardDeviation());
    nonFinite.push_back(channel.nonFinite);
  }
  Record& record = report.record();
  record.set("size", std::array{found.shape.width, found.shape.height});
  if (pages.pageCount() > 1) record.set("pages", pages.pageCount());
  record.set("min", least);
  record.set("max", greatest);
  record.set("mean", means);
  record.set("stddev", deviations);
  if (found.shape.type == SampleType::F32) record.set("non_finite", nonFinite);
  if (withHistograms) record.set("histogram", found.histograms);
  for (size_t c = 0; c < means.size() && report.format() == "csv"; ++c) {
    report.write(fmt::format("{},{},{},{},{},{}\n", csvField(report.task().input().name), c, least[c],
                             greatest[c], means[c], deviations[c]));
  }
}

int runStats(Invocation& call) {
  const bool withHistograms = call.arguments.has("--histogram");
  const ReportJob job = {.process = [&](ReportTask& report) { processStats(report, withHistograms); },
                         .formats = {{"csv", "csv", "file,channel,min,max,mean,stddev"}}};
  if (withHistograms && !call.settings().json && reportFormatName(call.arguments, job) == "csv")
    throw UsageError("--histogram goes into records, not into a CSV table");
  return runReportJob(call, job);
}

}  // namespace

Command statsCommand() {
  const Options own = {{"--histogram", "", "Also count each channel's samples in 256 bins"}};
  return {
      .name = "stats",
      .summary = "Measure each channel's range, mean, spread and histogram",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + reportOptions("json|csv"),
      .examples = {"warpix stats photos/ -o stats.csv", "warpix stats --histogram scan.tif"},
      .run = runStats,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
