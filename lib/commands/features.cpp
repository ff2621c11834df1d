#include "commands/commands.hpp"
#include "commands/common/feature_input.hpp"
#include "commands/common/json_rows.hpp"
#include "commands/common/region.hpp"
#include "commands/framework/report_job.hpp"
#include "core/error.hpp"
#include "io/drawing.hpp"
#include "io/feature_file.hpp"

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

void processFeatures(ReportTask& report, FeatureOptions options, const Region& region) {
  Task& task = report.task();
  FeatureInput input(task.open(), task.settings().read, FeatureSources::Images);
  const std::array size = {input.shape().width, input.shape().height};
  task.reserve(input.memoryBytes(options.method));
  Stream& stream = task.stream(input.cpuSeconds(options.method));
  options.region = region.on(stream);
  const auto [features, image] = std::move(input).describe(stream, options, task.profile());
  report.record().set("size", size);
  reportFeatures(report, features);
  if (report.wantsDrawing() && image) {
    Drawing drawing(*image);
    drawing.markKeypoints(features.keypoints);
    report.draw(std::move(drawing).finish());
  }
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
      .options = own + reportOptions("json|npz|colmap|yml"),
      .examples = {"warpix features photos/ -o features/",
                   "warpix features --method orb --max 500 photo.jpg -o photo.npz --draw marked.png",
                   "warpix features -f colmap --ignore-orientation images/ -o keys/"},
      .run = runFeatures,
  };
}

}  // namespace warpix
