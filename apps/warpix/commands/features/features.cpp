#include "commands/commands.hpp"
#include "commands/common/feature_input.hpp"
#include "commands/common/json_rows.hpp"
#include "commands/common/region.hpp"
#include "core/error.hpp"
#include "formats/data/feature_file.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "visualize/drawing.hpp"

namespace warpix {
namespace {

std::string keypointText(const Keypoint& keypoint) {
  return fmt::format("{},{},{},{},{}", keypoint.x, keypoint.y, keypoint.size, keypoint.angle, keypoint.score);
}

void reportFeatures(ReportTask& report, const Features& features) {
  if (report.wantsRecord()) report.record().setJson("keypoints", jsonRows(features.keypoints, keypointText));
  MemorySink sink;
  if (report.format() == "npz") writeFeatureNpz(sink, features);
  if (report.format() == "colmap") writeColmapFeatures(sink, features);
  if (report.format() == "yml") writeOpenCvFeatures(sink, features);
  report.write(sink.contents());
}

void processFeatures(ReportTask& report, const FeatureOptions& options, const Region& region) {
  auto [features, found] =
      describeInput(report, FeatureSources::Images, options, &region, [](size_t /*count*/) { return 0.0; });
  Image image = std::move(found.value());
  report.record().set("size", std::array{image.width(), image.height()});
  reportFeatures(report, features);
  if (!report.wantsDrawing()) return;
  Drawing drawing(report.task().stream(0).toHost(std::move(image)));
  drawing.markKeypoints(features.keypoints);
  report.draw(std::move(drawing).finish());
}

int runFeatures(Invocation& call) {
  const FeatureOptions options = {.method = call.arguments.choice<FeatureMethod>("--method"),
                                  .maxCount = size_t(call.arguments.integer("--max", 0, UINT32_MAX))};
  const Region region(call);
  const ReportJob job = {.process = [&](ReportTask& report) { processFeatures(report, options, region); },
                         .formats = {{.name = "npz", .extension = "npz", .binary = true},
                                     {.name = "colmap", .extension = "txt", .keepsInputExtension = true},
                                     {.name = "yml", .extension = "yml"}},
                         .folderFormat = "npz"};
  if (options.method != FeatureMethod::Sift && reportFormatName(call.arguments, job) == "colmap") {
    throw UsageError("COLMAP takes SIFT features only: leave out --method, or choose another format");
  }
  return runReportJob(call, job);
}

}  // namespace

Command featuresCommand() {
  const Options own = {
      {"--method", "sift|orb", "128 bytes that COLMAP takes, or 256 bits that are faster", "sift"},
      {"--max", "N", "Keep the N strongest; 0 keeps all", "4000"},
      regionOption(),
  };
  return {
      .name = "features",
      .summary = "Find and describe SIFT or ORB keypoints",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + drawnReportOptions("json|npz|colmap|yml"),
      .examples = {"warpix features photos/ -o features/",
                   "warpix features --method orb --max 500 photo.jpg -o photo.npz --draw marked.png",
                   "warpix features -f colmap --ignore-orientation images/ -o keys/"},
      .run = runFeatures,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
