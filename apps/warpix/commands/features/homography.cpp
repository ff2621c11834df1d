#include <fmt/format.h>

#include "commands/commands.hpp"
#include "commands/common/registration.hpp"
#include "core/error.hpp"
#include "formats/data/matrix_file.hpp"
#include "pipeline/pair_inputs.hpp"
#include "pipeline/sinks/report_sink.hpp"

namespace warpix {
namespace {

std::vector<ReportFormat> homographyFormats() {
  return {{"csv", "csv", "file,status,matrix,match_count,inlier_count,rmse"}, {"txt", "txt"}, {"yml", "yml"}};
}

void reportFit(ReportTask& report, const Fit& fit, const Arguments& arguments) {
  recordFit(report.record(), fit, arguments);
  if (report.format() == "csv") {
    report.write(fmt::format(
        "{},{},{},{},{},{}\n", csvField(report.task().input().name), statusName(report.record().status()),
        fit.matrix ? fmt::format("\"{}\"", fmt::join(fit.matrix->values, ",")) : "", fit.inlierMask.size(),
        fit.inlierCount, fit.matrix ? fmt::format("{}", fit.rmse) : ""));
  }
  if (fit.matrix && report.format() == "txt") report.write(matrixAsText(*fit.matrix));
  if (fit.matrix && report.format() == "yml") report.write(matrixAsOpenCvYaml(*fit.matrix));
}

void drawFit(ReportTask& report, Drawing drawing, std::span<const PointPair> pairs, const Fit& fit,
             std::optional<Size> input) {
  std::vector<PointPair> byInlier[2];
  for (size_t i = 0; i < pairs.size(); ++i) byInlier[fit.inlierMask[i]].push_back(pairs[i]);
  drawing.join(byInlier[0], Ink::Red);
  drawing.join(byInlier[1], Ink::Green);
  if (fit.matrix && input) drawing.outline(*input, *fit.matrix);
  report.draw(std::move(drawing).finish());
}

int runOnImages(Invocation& call) {
  const Registrar registrar(call);
  const Reference& reference = registrar.reference();
  const auto process = [&](ReportTask& report) {
    DescribedInput input = reference.describe(report, Registrar::kCpuSeconds);
    Stream& stream = report.task().stream(0);
    const auto [pairs, fit] = registrar.locate(stream, input.features, input.image ? &*input.image : nullptr);
    const std::optional<Size> size = input.features.imageSize;
    if (size) report.record().set("size", std::array{size->width, size->height});
    if (const auto canvas = reference.features().imageSize)
      report.record().set("output_size", std::array{canvas->width, canvas->height});
    reportFit(report, fit, call.arguments);
    if (report.wantsDrawing()) drawFit(report, reference.drawingWith(stream, input), pairs, fit, size);
  };
  return runReportJob(
      call, {.process = process, .formats = homographyFormats(), .reads = isImageOrFeatureExtension});
}

/// A ground that reaches from the origin to the farthest point of one side.
Image groundUnder(std::span<const PointPair> pairs, Point PointPair::*side, uint64_t maxPixels) {
  Point reach{1, 1};
  for (const PointPair& pair : pairs)
    reach = {maxOf(reach.x, (pair.*side).x + 1), maxOf(reach.y, (pair.*side).y + 1)};
  checkPixelLimit("the picture", reach.x, reach.y, maxPixels);
  return blankPicture({int(reach.x), int(reach.y)});
}

int runOnPairs(Invocation& call) {
  if (!call.steps.empty()) throw UsageError("homography needs -r REFERENCE to take the images of a chain");
  const FitOptions given = fitOptionsOf(call.arguments);
  PairInputs inputs;
  const auto process = [&](ReportTask& report) {
    const PairList list = inputs.pairsOf(report.task());
    FitOptions options = given;
    options.matchedInImages = list.matchedInImages;
    // Most tables are easy, and take about this long for each pair.
    const Fit fit = fitModel(report.task().stream(1e-6 * double(list.pairs.size())), list.pairs, options);
    reportFit(report, fit, call.arguments);
    if (!report.wantsDrawing()) return;
    const Image left = groundUnder(list.pairs, &PointPair::from, call.settings().read.maxPixels);
    const Image right = groundUnder(list.pairs, &PointPair::to, call.settings().read.maxPixels);
    drawFit(report, {left, right}, list.pairs, fit, Size{left.width(), left.height()});
  };
  const auto split = [&](const std::vector<Input>& files) {
    return inputs.split(files, call.runner.threads());
  };
  return runReportJob(
      call,
      {.process = process, .formats = homographyFormats(), .reads = isPairFileExtension, .split = split});
}

int runHomography(Invocation& call) {
  return call.arguments.has("--reference") ? runOnImages(call) : runOnPairs(call);
}

}  // namespace

Command homographyCommand() {
  return {
      .name = "homography",
      .summary = "Find the matrix that maps each image onto a reference, or fits a table of point pairs",
      .usage = "[-r REFERENCE] INPUT... [-o OUTPUT]",
      .options = registrationOptions() + drawnReportOptions("json|csv|txt|yml"),
      .examples = {"warpix homography -r ref.png photo.jpg --draw inliers.png",
                   "warpix homography pairs.csv --model affine -o matrix.txt",
                   "warpix homography -r ref.png burst/ | warpix transform --each - burst/ -o aligned/"},
      .run = runHomography,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
