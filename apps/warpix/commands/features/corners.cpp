#include "vision/features/corners.hpp"
#include "commands/commands.hpp"
#include "commands/features/feature_flags.hpp"
#include "core/text.hpp"
#include "formats/data/npy.hpp"

namespace warpix {
namespace {

std::string cornerText(const Corner& corner) {
  return fmt::format("{},{},{}", corner.x, corner.y, corner.score);
}

void reportCorners(Report& report, const std::vector<Corner>& corners) {
  if (report.wantsRecord()) report.record().setJson("corners", jsonRows(corners, cornerText));
  if (report.format() == "csv") {
    const std::string file = csvField(report.task().input().name);
    for (const Corner& corner : corners) report.write(fmt::format("{},{}\n", file, cornerText(corner)));
  } else if (report.format() == "npy") {
    std::vector<float> values;
    for (const Corner& corner : corners)
      values.insert(values.end(), {float(corner.x), float(corner.y), corner.score});
    MemorySink sink;
    writeNpy(sink, values.data(), {corners.size(), 3});
    report.write(sink.contents());
  }
}

Image cornerPicture(const Image& image, const std::vector<Corner>& corners) {
  std::vector<Point> points(corners.size());
  for (size_t i = 0; i < corners.size(); ++i) points[i] = {corners[i].x, corners[i].y};
  Drawing drawing(image);
  drawing.markPoints(points);
  return std::move(drawing).finish();
}

struct CornersStep : Step {
  using enum CornerMethod;
  Flag<CornerMethod> method = flags.choice<CornerMethod>(
      "--method", "How a pixel is scored", {{"harris", Harris}, {"shi-tomasi", ShiTomasi}, {"fast", Fast}});
  Flag<size_t> maxCount =
      flags.value("--max N", "Keep the N strongest; 0 keeps all", wholeNumber(0, UINT32_MAX), "2000");
  Flag<int> radius =
      flags.value("--radius R", "Drop a pixel that has a stronger one within this distance along both axes",
                  wholeNumber(0, INT32_MAX), "1");
  Flag<double> quality =
      flags.value("--quality Q", "Drop what scores under this share of the strongest", number(0, 1), "0.01");
  Flag<double> threshold =
      flags.value("--threshold T", "FAST's least difference, in 255ths of white", number(0), "20");
  Flag<bool> subpixel = flags.toggle("--subpixel", "Move each corner to where its edges meet");
  RegionFlag region{flags};
  ReportFlags reports{flags, "json|csv|npy"};
  Flag<std::string> draw = drawFlag(flags);

  void build(Pipeline& pipeline) const override {
    const CornerOptions options{*method, *maxCount, *radius, *quality, *threshold, *subpixel};
    threshold.needs(options.method == Fast, "unless --method is fast");
    const auto demand = [=](const Page& page) -> Demand {
      checkOnePage(page.count, "corners");
      const uint64_t spacing = uint64_t(options.radius) + 1;
      const uint64_t most = mostResults(options.maxCount, page.shape.pixels() / spacing / spacing);
      // Luma, lists of corners, scores, the region and the picture; and each corner as text, twice.
      return {(options.radius == 0 ? 24 : 12) * page.shape.pixels() + 64 * most,
              3e-9 * double(page.shape.pixels())};
    };
    const auto measure = [options, mask = region.read(pipeline.settings)](Report& report, Stream& stream,
                                                                          Image page) {
      report.task().warn(report.record(), mask->warnings);
      CornerOptions masked = options;
      masked.region = mask->on(stream);
      const std::vector<Corner> corners = findCorners(stream, page, masked);
      report.record().set("size", std::array{page.width(), page.height()});
      reportCorners(report, corners);
      if (report.wantsDrawing()) report.draw(cornerPicture(stream.toHost(std::move(page)), corners));
    };
    const std::vector<ReportFormat> formats = {{"csv", "csv", "file,x,y,score"},
                                               {.name = "npy", .extension = "npy", .binary = true}};
    reports.connect(pipeline, {formats, "csv", demand, measure}, draw.get());
  }
};

}  // namespace

Command cornersCommand() {
  return {
      .name = "corners",
      .summary = "Find corners by Harris, Shi-Tomasi or FAST",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix corners photo.jpg --draw marked.png",
                   "warpix corners --method fast --max 500 --radius 8 frames/ -o corners/",
                   "warpix corners --subpixel --region board-mask.png board.png -o corners.csv"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<CornersStep>,
  };
}

}  // namespace warpix
