#include <fmt/format.h>

#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "core/text.hpp"
#include "formats/data/matrix_file.hpp"
#include "pipeline/pair_inputs.hpp"

namespace warpix {
namespace {

void reportFit(Report& report, const Fit& fit, const RegistrationOptions& options,
               std::string_view foundBy = {}) {
  recordFit(report.record(), fit, options, foundBy);
  if (report.format() == "csv") {
    report.write(fmt::format(
        "{},{},{},{},{},{}\n", csvField(report.task().input().name), statusName(report.record().status()),
        fit.matrix ? fmt::format("\"{}\"", fmt::join(fit.matrix->values, ",")) : "", fit.inlierMask.size(),
        fit.inlierCount, fit.matrix ? fmt::format("{}", fit.rmse) : ""));
  }
  if (fit.matrix && report.format() == "txt") report.write(matrixAsText(*fit.matrix));
  if (fit.matrix && report.format() == "yml") report.write(matrixAsOpenCvYaml(*fit.matrix));
}

void drawFit(Report& report, Drawing drawing, std::span<const PointPair> pairs, const Fit& fit,
             std::optional<Size> input) {
  std::vector<PointPair> byInlier[2];
  for (size_t i = 0; i < pairs.size(); ++i) byInlier[fit.inlierMask[i]].push_back(pairs[i]);
  drawing.join(byInlier[0], Ink::Red);
  drawing.join(byInlier[1], Ink::Green);
  if (fit.matrix && input) drawing.outline(*input, *fit.matrix);
  report.draw(std::move(drawing).finish());
}

/// A ground that reaches from the origin to the farthest point of one side.
Image groundUnder(std::span<const PointPair> pairs, Point PointPair::*side, uint64_t maxPixels) {
  Point reach{1, 1};
  for (const PointPair& pair : pairs)
    reach = {maxOf(reach.x, (pair.*side).x + 1), maxOf(reach.y, (pair.*side).y + 1)};
  checkPixelLimit("the picture", reach.x, reach.y, maxPixels);
  return blankPicture({int(reach.x), int(reach.y)});
}

Analysis fitToImages(const std::shared_ptr<Reference>& reference, const RegistrationOptions& options) {
  const auto relate = [=](Report& report, Stream& stream, const Shot& input) {
    const auto [pairs, fit, foundBy] = locate(stream, input, reference->shot(), options);
    const std::optional<Size> size = input.size();
    if (size) report.record().set("size", std::array{size->width, size->height});
    if (const auto canvas = reference->features().imageSize)
      report.record().set("output_size", std::array{canvas->width, canvas->height});
    reportFit(report, fit, options, foundBy);
    if (report.wantsDrawing()) drawFit(report, reference->drawingWith(stream, input), pairs, fit, size);
  };
  return analysisAgainst(reference, FeatureSources::FeatureFiles, Reference::kFitSeconds, 1, relate);
}

Analysis fitToPairs(const RegistrationOptions& options) {
  const auto inputs = std::make_shared<PairInputs>();
  const auto measure = [=](Report& report) {
    const PairList list = inputs->pairsOf(report.task());
    FitOptions fitting = options.fit;
    fitting.matchedInImages = list.matchedInImages;
    // Most tables are easy, and take about this long for each pair.
    const Fit fit = fitModel(report.task().stream(1e-6 * double(list.pairs.size())), list.pairs, fitting);
    reportFit(report, fit, options);
    if (!report.wantsDrawing()) return true;
    const uint64_t maxPixels = report.task().settings().read.maxPixels;
    const Image left = groundUnder(list.pairs, &PointPair::from, maxPixels);
    const Image right = groundUnder(list.pairs, &PointPair::to, maxPixels);
    drawFit(report, {left, right}, list.pairs, fit, Size{left.width(), left.height()});
    return true;
  };
  return {.measureFile = measure,
          .reads = isPairFileExtension,
          .split = std::bind_front(&PairInputs::split, inputs)};
}

struct HomographyStep : Step {
  RegistrationFlags registration{flags};
  ReportFlags reports{flags, "json|csv|txt|yml"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    const RegistrationOptions options = registration.options();
    const ReferenceFlags& reference = registration.reference;
    if (!reference.path.given() && !pipeline.operations.empty())
      throw UsageError("homography needs -r REFERENCE to take the images of a chain");
    Analysis analysis =
        reference.path.given()
            ? fitToImages(reference.read(FeatureSources::FeatureFiles, pipeline.settings), options)
            : fitToPairs(options);
    analysis.formats = {
        {"csv", "csv", "file,status,matrix,match_count,inlier_count,rmse"}, {"txt", "txt"}, {"yml", "yml"}};
    const bool printsRecords =
        reports.connect(pipeline, analysis, draw.get()) == "json" || pipeline.settings.json;
    registration.inlierMask.needs(printsRecords, "without records; give --json or -f json");
    reference.method.needs(reference.path.given(), "without -r");
    registration.noRefine.needs(reference.path.given(), "without -r");
  }
};

}  // namespace

Command homographyCommand() {
  return {
      .name = "homography",
      .summary = "Find the matrix that maps each image onto a reference, or fits a table of point pairs",
      .usage = "[-r REFERENCE] INPUT... [-o OUTPUT]",
      .examples = {"warpix homography -r ref.png photo.jpg --draw inliers.png",
                   "warpix homography pairs.csv --model affine -o matrix.txt",
                   "warpix homography -r ref.png burst/ | warpix transform --each - burst/ -o aligned/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<HomographyStep>,
  };
}

}  // namespace warpix
