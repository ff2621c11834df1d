#include <fmt/format.h>

#include "commands/commands.hpp"
#include "commands/features/sequence_flags.hpp"
#include "core/text.hpp"
#include "formats/data/matrix_file.hpp"
#include "pipeline/pair_inputs.hpp"
#include "pipeline/registration/fit_survey.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

/// `reference` is given if the table has that column.
void writeCsvRow(Report& report, const Fit& fit, const std::string* reference = nullptr) {
  std::string names = csvField(report.task().input().name);
  if (reference != nullptr) names += ',' + csvField(*reference);
  report.write(fmt::format("{},{},{},{},{},{}\n", names, statusName(report.record().status()),
                           fit.matrix ? fmt::format("\"{}\"", fmt::join(fit.matrix->values, ",")) : "",
                           fit.inlierMask.size(), fit.inlierCount,
                           fit.matrix ? fmt::format("{}", fit.rmse) : ""));
}

void reportFit(Report& report, const Fit& fit, const RegistrationOptions& options,
               std::string_view foundBy = {}, const std::string* reference = nullptr) {
  recordFit(report.record(), fit, options, foundBy);
  if (report.format() == "csv") writeCsvRow(report, fit, reference);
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

void recordSizes(Record& record, std::optional<Size> input, std::optional<Size> canvas) {
  if (input) record.set("size", std::array{input->width, input->height});
  if (canvas) record.set("output_size", std::array{canvas->width, canvas->height});
}

/// The matrices of an image's pages.
class FitReport final : public Report {
 public:
  FitReport(const ReportSink& sink, Task& task, const FitSurvey& survey)
      : Report(sink, task), alignment_(survey.alignment()), fitter_(alignment_, task), fits_(fitter_.fits()) {
    fits_ = survey.fitsOf(task);
    if (!wantsDrawing()) return;
    fitter_.inspectFirst = [this](Stream& stream, const Shot& shot, const Registration& found) {
      drawFit(*this, alignment_.reference->drawingWith(stream, shot), found.pairs, found.fit, shot.size());
    };
  }

  std::optional<Demand> plan(const PageTrace& trace) override {
    count_ = trace.page.count;
    if (!alignment_.channel) task().warn(record(), lumaWarnings(trace.page.shape));
    if (fits_.failed() || fits_.pages.size() == size_t(count_)) return std::nullopt;
    return alignment_.demandOf(trace.page);
  }

  void take(Stream& stream, Image page, const Metadata& metadata) override {
    fitter_.take(stream, page, metadata, count_, std::any_cast<Registration>(&finding));
  }

  void finish() override {
    task().warn(record(), fits_.warnings());
    recordSizes(record(), fits_.pages.at(0).size, fits_.canvas);
    if (count_ > 1) record().set("pages", count_);
    const FrameFit& first = fits_.failed() ? fits_.frames.back() : fits_.fitOf(0);
    reportFit(*this, first.fit, alignment_.tracking.registration, first.foundBy);
    if (!fits_.failed() && fits_.pagesMoveApart()) reportPages();
    Report::finish();
  }

 private:
  void reportPages() {
    if (format() != "json" && format() != "csv")
      throw Error("its pages have different matrices, and -f {} holds one; give -f json or csv", format());
    std::vector<std::array<double, 9>> matrices;
    matrices.reserve(count_);
    for (int page = 0; page < count_; ++page) {
      const Fit& fit = fits_.fitOf(page).fit;
      matrices.push_back(fit.matrix.value().values);
      if (format() == "csv" && page != 0) writeCsvRow(*this, fit);
    }
    record().set("page_matrices", matrices);
  }

  const Alignment& alignment_;
  PageFitter fitter_;
  InputFits& fits_;
  int count_ = 0;
};

Analysis fitToImages(const Alignment& alignment) {
  const std::shared_ptr<Reference> reference = alignment.reference;
  const auto fitStoredFeatures = [=](Report& report, Stream& stream, const Shot& input) {
    const RegistrationOptions& options = alignment.tracking.registration;
    const auto [pairs, fit, foundBy] = std::any_cast<Registration>(std::move(report.finding));
    recordSizes(report.record(), input.size(), reference->shot().size());
    reportFit(report, fit, options, foundBy);
    if (report.wantsDrawing())
      drawFit(report, reference->drawingWith(stream, input), pairs, fit, input.size());
  };
  const auto survey = std::make_shared<FitSurvey>(alignment);
  Analysis analysis =
      alignment.sequence ? Analysis{.preview = survey.get()}
                         : analysisAgainst(reference, FeatureSources::FeatureFiles, Reference::kFitSeconds, 1,
                                           std::bind_front(&Alignment::locate, alignment), fitStoredFeatures);
  analysis.arrange = std::bind_front(&FitSurvey::arrange, survey);
  analysis.begin = [=](const ReportSink& sink, Task& task) {
    return std::make_unique<FitReport>(sink, task, *survey);
  };
  return analysis;
}

Analysis fitToPairs(const RegistrationOptions& options) {
  const auto inputs = std::make_shared<PairInputs>();
  const auto measure = [=](Report& report) {
    const PairList list = inputs->pairsOf(report.task());
    FitOptions fitting = options.fit;
    fitting.matchedInImages = list.matchedInImages;
    // Most tables are easy, and take about this long for each pair.
    const Fit fit = fitModel(report.task().stream(1e-6 * double(list.pairs.size())), list.pairs, fitting);
    reportFit(report, fit, options, {}, inputs->namesReferences() ? &list.reference : nullptr);
    if (!report.wantsDrawing()) return true;
    const uint64_t maxPixels = report.task().settings().read.maxPixels;
    const Image left = groundUnder(list.pairs, &PointPair::from, maxPixels);
    const Image right = groundUnder(list.pairs, &PointPair::to, maxPixels);
    drawFit(report, {left, right}, list.pairs, fit, Size{left.width(), left.height()});
    return true;
  };
  return {.measureFile = measure,
          .reads = isPairFileExtension,
          .split = std::bind_front(&PairInputs::split, inputs),
          .referenceOf = std::bind_front(&PairInputs::referenceOf, inputs)};
}

struct HomographyStep : Step {
  RegistrationFlags registration{flags};
  SequenceFlags frames{flags};
  ReportFlags reports{flags, "json|csv|txt|yml"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    const ReferenceFlags& reference = registration.reference;
    const bool takesImages = reference.path.given() || *frames.sequence || frames.smooth.given();
    if (!takesImages && !pipeline.operations.empty())
      throw UsageError("homography needs -r REFERENCE or --sequence to take the images of a chain");
    exclude(frames.sequence, draw);
    Analysis analysis = takesImages ? fitToImages(frames.alignment(registration, pipeline.settings))
                                    : fitToPairs(registration.options());
    analysis.formats = {
        {"csv", "csv", "file,status,matrix,match_count,inlier_count,rmse"}, {"txt", "txt"}, {"yml", "yml"}};
    const bool printsRecords =
        reports.connect(pipeline, analysis, draw.get()) == "json" || pipeline.settings.json;
    registration.inlierMask.needs(printsRecords, "without records; give --json or -f json");
    for (const FlagBase* flag :
         std::initializer_list<const FlagBase*>{&reference.method, &registration.noRefine, &frames.channel})
      flag->needs(takesImages, "without -r or --sequence");
  }
};

}  // namespace

Command homographyCommand() {
  return {
      .name = "homography",
      .summary = "Find the matrix that maps each image onto a reference, or fits a table of point pairs",
      .usage = "[-r REFERENCE|--sequence] INPUT... [-o OUTPUT]",
      .examples = {"warpix homography -r ref.png photo.jpg --draw inliers.png",
                   "warpix homography pairs.csv --model affine -o matrix.txt",
                   "warpix homography -r ref.png burst/ | warpix transform --each - burst/ -o aligned/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<HomographyStep>,
  };
}

}  // namespace warpix
