#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "core/text.hpp"
#include "pipeline/matching/match_list.hpp"
#include "pipeline/matching/pairs_sink.hpp"

namespace warpix {
namespace {

void reportMatches(Report& report, const MatchList& list) {
  if (report.wantsRecord()) list.addTo(report.record());
  if (report.format() == "csv")
    list.appendRows(report.task().text(), csvField(report.task().input().name) + ',');
}

struct MatchRequest {
  /// Without one, the descriptors' own.
  std::optional<Metric> metric;
  double ratio;
  bool crossCheck;
  /// If not 0, this many neighbours, with neither test.
  size_t nearest;
};

/// A MatchList for each. The inputs are all images, or there is only one.
std::vector<std::any> matchInputs(Stream& stream, std::span<const Shot* const> inputs,
                                  const Reference& reference, const MatchRequest& request) {
  const Features* stored = inputs.front()->stored();
  const Metric metric = request.metric.value_or(
      reference.defaultMetricFor(stored != nullptr ? stored->method : reference.method()));
  std::vector<std::vector<Match>> matches =
      request.nearest == 0 ? reference.match(stream, inputs, {metric, request.ratio, request.crossCheck})
                           : reference.nearest(stream, inputs, metric, request.nearest);
  std::vector<std::any> lists(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    lists[i] = MatchList(inputs[i]->features(stream, reference.method()), reference.features(),
                         std::move(matches[i]));
  return lists;
}

void reportInput(Report& report, Stream& stream, const Shot& input, const Reference& reference) {
  const auto list = std::any_cast<MatchList>(std::move(report.finding));
  reportMatches(report, list);
  if (!report.wantsDrawing()) return;
  Drawing drawing = reference.drawingWith(stream, input);
  if (list.points) drawing.join(*list.points);
  report.draw(std::move(drawing).finish());
}

ImagePairing parsePairing(const FlagBase& flag) {
  if (flag.text() == "all") return {};
  if (parseNumber(flag.text())) return {.next = size_t(wholeNumber(1, INT32_MAX)(flag))};
  return {.list = flag.text()};
}

struct MatchStep : Step {
  ReferenceFlags against{flags, {{"sift", SearchMethod::Sift}, {"orb", SearchMethod::Orb}}};
  Flag<ImagePairing> pairs = flags.file(
      "--pairs all|N|FILE",
      "In place of -r: match all pairs of inputs, each with the next N, or those listed", parsePairing);
  using enum Metric;
  Flag<Metric> metric =
      flags.choice<Metric>("--metric", "The distance (default: hamming for ORB, otherwise l2)",
                           {{"l2", L2}, {"ssd", Ssd}, {"sad", Sad}, {"hamming", Hamming}}, false);
  Flag<double> ratio = flags.value(
      "--ratio R", "Keep a match only under this share of the second nearest's distance; 1 keeps all",
      positiveNumber(1, "above 0 and at most 1"), "0.8");
  Flag<bool> noCrossCheck =
      flags.toggle("--no-cross-check", "Keep matches that are nearest in one direction only");
  Flag<size_t> nearest = flags.value(
      "-k --nearest N", "List the N nearest, with no ratio test or cross-check", wholeNumber(1, INT32_MAX));
  ReportFlags reports{flags, "json|csv|colmap"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    requireOneOf({&against.path, &pairs});
    pairs.given() ? buildForPairs(pipeline) : buildForReference(pipeline);
  }

  void buildForPairs(Pipeline& pipeline) const {
    exclude(pairs, nearest);
    exclude(pairs, draw);
    PairsRequest request{
        .pairing = *pairs, .metric = metric.get(), .ratio = *ratio, .crossCheck = !*noCrossCheck};
    if (against.method.given())
      request.method = *against.method == SearchMethod::Orb ? FeatureMethod::Orb : FeatureMethod::Sift;
    reports.paths.connect(pipeline, pairsSink(request, reports.paths.output.get(), reports.format.get()));
  }

  void buildForReference(Pipeline& pipeline) const {
    if (reports.format.get() == "colmap") throw UsageError("-f colmap needs --pairs");
    exclude(nearest, ratio);
    noCrossCheck.needs(!nearest.given(), "with -k, which has no cross-check");
    const MatchRequest request{metric.get(), *ratio, !*noCrossCheck, nearest.get().value_or(0)};
    const std::shared_ptr reference = against.read(FeatureSources::BareDescriptors, pipeline.settings);
    if (request.metric == Metric::Hamming && reference->features().descriptors.type != SampleType::U8)
      throw UsageError("--metric hamming counts the bits of u8 descriptors, and the reference's are f32");
    if (draw.given() && !reference->features().hasKeypoints())
      throw UsageError("--draw needs keypoints, and the reference holds only descriptors");
    Analysis analysis = analysisAgainst(
        reference, FeatureSources::BareDescriptors, 0, std::max<size_t>(request.nearest, 1),
        [=](Stream& stream, std::span<const Shot* const> shots) {
          return matchInputs(stream, shots, *reference, request);
        },
        [=](Report& report, Stream& stream, const Shot& input) {
          reportInput(report, stream, input, *reference);
        });
    analysis.formats = {{"csv", "csv", std::string("file,") + MatchList::kColumns}};
    reports.connect(pipeline, analysis, draw.get());
  }
};

}  // namespace

Command matchCommand() {
  return {
      .name = "match",
      .summary =
          "Match the descriptors of images, feature files or NPY arrays against a reference, or in pairs",
      .usage = "(-r REFERENCE | --pairs all|N|FILE) INPUT... [-o OUTPUT]",
      .examples = {"warpix match -r left.png right.png -o matches.csv --draw pairs.png",
                   "warpix match -r reference.npz features/ -o matches.csv",
                   "warpix match -r database.npy queries.npy -k 5 --metric sad",
                   "warpix match --pairs all images/ -f colmap -o matches.txt"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<MatchStep>,
  };
}

}  // namespace warpix
