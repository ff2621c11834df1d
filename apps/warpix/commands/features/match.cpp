#include <fmt/compile.h>

#include <cmath>

#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// Whole distances are exact at any size, and the others have single precision.
void appendMatch(fmt::memory_buffer& text, const Match& match) {
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{},{},"), match.index, match.referenceIndex);
  if (match.distance < 0x1p53 && match.distance == std::floor(match.distance)) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), int64_t(match.distance));
  } else {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), float(match.distance));
  }
}

void appendKeypointPair(fmt::memory_buffer& text, const PointPair& pair) {
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{},{},{},{}"), float(pair.from.x), float(pair.from.y),
                 float(pair.to.x), float(pair.to.y));
}

void reportMatches(Report& report, const std::vector<Match>& matches,
                   const std::optional<std::vector<PointPair>>& points) {
  fmt::memory_buffer row;
  const auto textBy = [&](auto append) {
    return [&row, append](const auto& value) {
      row.clear();
      append(row, value);
      return std::string_view(row.data(), row.size());
    };
  };
  if (report.wantsRecord()) {
    report.record().setJson("matches", jsonRows(matches, textBy(appendMatch)));
    if (points) report.record().setJson("points", jsonRows(*points, textBy(appendKeypointPair)));
  }
  if (report.format() != "csv") return;
  const std::string file = csvField(report.task().input().name) + ',';
  constexpr size_t kUsualMatchBytes = 28, kUsualPointsBytes = 40;
  report.task().text().reserve(matches.size() *
                               (file.size() + kUsualMatchBytes + (points ? kUsualPointsBytes : 0)));
  for (size_t i = 0; i < matches.size(); ++i) {
    report.write(file);
    report.write(textBy(appendMatch)(matches[i]));
    report.write(",");
    report.write(points ? textBy(appendKeypointPair)((*points)[i]) : ",,,");
    report.write("\n");
  }
}

struct MatchRequest {
  /// Without one, the descriptors' own.
  std::optional<Metric> metric;
  double ratio;
  bool crossCheck;
  /// If not 0, this many neighbours, with neither test.
  size_t nearest;
};

void matchInput(Report& report, Stream& stream, const Shot& input, const Reference& reference,
                const MatchRequest& request) {
  const Features& features = input.features(stream, reference.method());
  const Metric metric = request.metric.value_or(reference.defaultMetricFor(features));
  const std::vector<Match> matches =
      request.nearest == 0 ? reference.match(stream, features, {metric, request.ratio, request.crossCheck})
                           : reference.nearest(stream, features, metric, request.nearest);
  std::optional<std::vector<PointPair>> points;
  if (features.hasKeypoints() && reference.features().hasKeypoints())
    points = pointsOf(features, reference.features(), matches);
  reportMatches(report, matches, points);
  if (!report.wantsDrawing()) return;
  Drawing drawing = reference.drawingWith(stream, input);
  if (points) drawing.join(*points);
  report.draw(std::move(drawing).finish());
}

struct MatchStep : Step {
  ReferenceFlags against{flags, {{"sift", SearchMethod::Sift}, {"orb", SearchMethod::Orb}}};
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
  ReportFlags reports{flags, "json|csv"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    exclude(nearest, ratio);
    noCrossCheck.needs(!nearest.given(), "with -k, which has no cross-check");
    const MatchRequest request{metric.get(), *ratio, !*noCrossCheck, nearest.get().value_or(0)};
    const std::shared_ptr reference = against.read(FeatureSources::BareDescriptors, pipeline.settings);
    if (request.metric == Metric::Hamming && reference->features().descriptors.type != SampleType::U8)
      throw UsageError("--metric hamming counts the bits of u8 descriptors, and the reference's are f32");
    if (draw.given() && !reference->features().hasKeypoints())
      throw UsageError("--draw needs keypoints, and the reference holds only descriptors");
    Analysis analysis =
        analysisAgainst(reference, FeatureSources::BareDescriptors, 0, std::max<size_t>(request.nearest, 1),
                        [=](Report& report, Stream& stream, const Shot& input) {
                          matchInput(report, stream, input, *reference, request);
                        });
    analysis.formats = {{"csv", "csv", "file,index,reference_index,distance,x1,y1,x2,y2"}};
    reports.connect(pipeline, analysis, draw.get());
  }
};

}  // namespace

Command matchCommand() {
  return {
      .name = "match",
      .summary = "Match the descriptors of images, feature files or NPY arrays against a reference",
      .usage = "-r REFERENCE INPUT... [-o OUTPUT]",
      .examples = {"warpix match -r left.png right.png -o matches.csv --draw pairs.png",
                   "warpix match -r reference.npz features/ -o matches.csv",
                   "warpix match -r database.npy queries.npy -k 5 --metric sad"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<MatchStep>,
  };
}

}  // namespace warpix
