#include "commands/commands.hpp"
#include "commands/common/json_rows.hpp"
#include "core/error.hpp"
#include "pipeline/reference.hpp"
#include "pipeline/sinks/report_sink.hpp"

namespace warpix {
namespace {

/// Whole distances are exact at any size, and the others have single precision.
std::string matchText(const Match& match) {
  if (match.distance < 0x1p53 && match.distance == std::floor(match.distance)) {
    return fmt::format("{},{},{}", match.index, match.referenceIndex, int64_t(match.distance));
  }
  return fmt::format("{},{},{}", match.index, match.referenceIndex, float(match.distance));
}

std::string keypointPairText(const PointPair& pair) {
  return fmt::format("{},{},{},{}", float(pair.from.x), float(pair.from.y), float(pair.to.x),
                     float(pair.to.y));
}

void reportMatches(ReportTask& report, const std::vector<Match>& matches,
                   const std::optional<std::vector<PointPair>>& points) {
  if (report.wantsRecord()) {
    report.record().setJson("matches", jsonRows(matches, matchText));
    if (points) report.record().setJson("points", jsonRows(*points, keypointPairText));
  }
  if (report.format() != "csv") return;
  const std::string file = csvField(report.task().input().name);
  for (size_t i = 0; i < matches.size(); ++i) {
    report.write(fmt::format("{},{},{}\n", file, matchText(matches[i]),
                             points ? keypointPairText((*points)[i]) : ",,,"));
  }
}

int runMatch(Invocation& call) {
  const Arguments& arguments = call.arguments;
  arguments.exclude("--nearest", "--ratio");
  const auto k = size_t(arguments.has("--nearest") ? arguments.integer("--nearest", 1, INT32_MAX) : 0);
  const double ratio = arguments.number("--ratio");
  if (ratio <= 0 || ratio > 1) arguments.reject("--ratio", "above 0 and at most 1");
  const auto metric =
      arguments.has("--metric") ? std::optional(arguments.choice<Metric>("--metric")) : std::nullopt;

  const Reference reference(call, FeatureSources::BareDescriptors);
  const Descriptors& candidates = reference.features().descriptors;
  if (metric == Metric::Hamming && candidates.type != SampleType::U8) {
    throw UsageError("--metric hamming counts the bits of u8 descriptors, and the reference's are f32");
  }
  if (arguments.has("--draw") && !reference.features().hasKeypoints()) {
    throw UsageError("--draw needs keypoints, and the reference holds only descriptors");
  }

  const auto process = [&](ReportTask& report) {
    DescribedInput input = reference.describe(report);
    const Features& features = input.features;
    Stream& stream = report.task().stream(0);
    const MatchOptions options = {metric.value_or(reference.defaultMetricFor(features)), ratio,
                                  !arguments.has("--no-cross-check")};
    const std::vector<Match> matches = k == 0 ? reference.match(stream, features, options)
                                              : reference.nearest(stream, features, options.metric, k);
    std::optional<std::vector<PointPair>> points;
    if (features.hasKeypoints() && reference.features().hasKeypoints())
      points = reference.pointsOf(features, matches);
    if (report.wantsDrawing()) {
      Drawing drawing = reference.drawingWith(stream, input);
      if (points) drawing.join(*points);
      report.draw(std::move(drawing).finish());
    }
    reportMatches(report, matches, points);
  };
  return runReportJob(call, {.process = process,
                             .formats = {{"csv", "csv", "file,index,reference_index,distance,x1,y1,x2,y2"}},
                             .reads = isImageOrFeatureExtension});
}

}  // namespace

Command matchCommand() {
  const Options own = {
      {"--metric", "l2|ssd|sad|hamming", "The distance (default: hamming for ORB, otherwise l2)"},
      {"--ratio", "R", "Keep a match only under this share of the second nearest's distance; 1 keeps all",
       "0.8"},
      {"--no-cross-check", "", "Keep matches that are nearest in one direction only"},
      {"--nearest", "N", "List the N nearest, with no ratio test or cross-check", "", "-k"},
  };
  return {
      .name = "match",
      .summary = "Match the descriptors of images, feature files or NPY arrays against a reference",
      .usage = "-r REFERENCE INPUT... [-o OUTPUT]",
      .options = referenceOptions() + own + drawnReportOptions("json|csv"),
      .examples = {"warpix match -r left.png right.png -o matches.csv --draw pairs.png",
                   "warpix match -r reference.npz features/ -o matches.csv",
                   "warpix match -r database.npy queries.npy -k 5 --metric sad"},
      .run = runMatch,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
