#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "formats/data/feature_file.hpp"

namespace warpix {
namespace {

std::string keypointText(const Keypoint& keypoint) {
  return fmt::format("{},{},{},{},{}", keypoint.x, keypoint.y, keypoint.size, keypoint.angle, keypoint.score);
}

void reportFeatures(Report& report, const Features& features) {
  if (report.wantsRecord()) report.record().setJson("keypoints", jsonRows(features.keypoints, keypointText));
  MemorySink sink;
  if (report.format() == "npz") writeFeatureNpz(sink, features);
  if (report.format() == "colmap") writeColmapFeatures(sink, features);
  if (report.format() == "yml") writeOpenCvFeatures(sink, features);
  report.task().text() = sink.take();
}

struct FeaturesStep : Step {
  Flag<FeatureMethod> method = flags.choice<FeatureMethod>(
      "--method", "128 bytes that COLMAP takes, or 256 bits that are faster", kFeatureMethods);
  Flag<size_t> maxCount =
      flags.value("--max N", "Keep the N strongest; 0 keeps all", wholeNumber(0, UINT32_MAX), "4000");
  Flag<double> contrast = flags.value(
      "--contrast C", "SIFT's contrast threshold; a lower one finds more keypoints", number(0, 1), "0.04");
  RegionFlag region{flags};
  ReportFlags reports{flags, "json|npz|colmap|yml"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    const FeatureOptions options{.method = *method, .maxCount = *maxCount, .contrast = float(*contrast)};
    contrast.needs(options.method == FeatureMethod::Sift, "without --method sift");
    Analysis analysis{.formats = {{.name = "npz", .extension = "npz", .binary = true},
                                  {.name = "colmap", .extension = "txt", .keepsInputExtension = true},
                                  {.name = "yml", .extension = "yml"}},
                      .folderFormat = "npz"};
    // It takes no file of features, and this says why.
    analysis.measureFile = [](Report& report) {
      return readStoredFeatures(report.task().source(), FeatureSources::Images).has_value();
    };
    analysis.demand = [=](const Page& page) {
      checkOnePage(page.count, "features");
      // Estimates: how dense keypoints get, and the bytes of one with its descriptor as text, twice.
      constexpr uint64_t kPixelsPerKeypoint = 64, kBytesPerKeypoint = 1500;
      Demand demand = featureDemand(page.shape, options.method);
      demand.bytes +=
          kBytesPerKeypoint * mostResults(options.maxCount, page.shape.pixels() / kPixelsPerKeypoint);
      return demand;
    };
    const auto mask = region.read(pipeline.settings);
    analysis.examine = [=](Stream& stream, std::span<const Image* const> pages) {
      FeatureOptions masked = options;
      masked.region = mask->on(stream);
      return examineFeatures(stream, pages, masked);
    };
    analysis.measure = [=](Report& report, Stream& stream, Image page) {
      report.task().warn(report.record(), mask->warnings);
      auto& features = std::any_cast<Features&>(report.finding);
      if (const Input& input = report.task().input(); !input.isStdin() && !input.isPipe)
        features.imageName = input.name;
      report.record().set("size", std::array{page.width(), page.height()});
      reportFeatures(report, features);
      if (!report.wantsDrawing()) return;
      Drawing drawing(stream.toHost(std::move(page)));
      drawing.markKeypoints(features.keypoints);
      report.draw(std::move(drawing).finish());
    };
    if (reports.connect(pipeline, analysis, draw.get()) == "colmap" && options.method != FeatureMethod::Sift)
      throw UsageError("COLMAP takes SIFT features only: leave out --method, or choose another format");
  }
};

}  // namespace

Command featuresCommand() {
  return {
      .name = "features",
      .summary = "Find and describe SIFT or ORB keypoints",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix features photos/ -o features/",
                   "warpix features --method orb --max 500 photo.jpg -o photo.npz --draw marked.png",
                   "warpix features -f colmap --ignore-orientation images/ -o keys/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<FeaturesStep>,
  };
}

}  // namespace warpix
