#include "vision/features/corners.hpp"

#include "commands/commands.hpp"
#include "commands/common/json_rows.hpp"
#include "commands/common/region.hpp"
#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "pipeline/sinks/report_sink.hpp"
#include "visualize/drawing.hpp"

namespace warpix {
namespace {

std::string cornerText(const Corner& corner) {
  return fmt::format("{},{},{}", corner.x, corner.y, corner.score);
}

void reportCorners(ReportTask& report, const std::vector<Corner>& corners) {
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

void processCorners(ReportTask& report, CornerOptions options, const Region& region) {
  PageReader pages = report.openPages();
  if (pages.pageCount() > 1) {
    throw Error("it has {} pages, and corners are found in one: save each page as a file", pages.pageCount());
  }
  const ImageShape shape = pages.page();
  // Luma, lists of corners, scores, the region and the picture.
  Stream& stream =
      pages.prepare((options.radius == 0 ? 24 : 12) * shape.pixels(), 3e-9 * double(shape.pixels()));
  Image image = pages.read(stream);
  options.region = region.on(stream);
  const std::vector<Corner> corners = findCorners(stream, image, options);
  if (report.wantsDrawing()) report.draw(cornerPicture(stream.toHost(std::move(image)), corners));
  report.record().set("size", std::array{shape.width, shape.height});
  reportCorners(report, corners);
}

int runCorners(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const CornerOptions options = {.method = arguments.choice<CornerMethod>("--method"),
                                 .maxCount = size_t(arguments.integer("--max", 0, UINT32_MAX)),
                                 .radius = int(arguments.integer("--radius", 0, INT32_MAX)),
                                 .quality = arguments.number("--quality", 0, 1),
                                 .threshold = arguments.number("--threshold", 0),
                                 .subpixel = arguments.has("--subpixel")};
  const Region region(call);
  return runReportJob(call, {.process = [&](ReportTask& report) { processCorners(report, options, region); },
                             .formats = {{"csv", "csv", "file,x,y,score"},
                                         {.name = "npy", .extension = "npy", .binary = true}},
                             .folderFormat = "csv"});
}

}  // namespace

Command cornersCommand() {
  const Options own = {
      {"--method", "harris|shi-tomasi|fast", "How a pixel is scored", "harris"},
      {"--max", "N", "Keep the N strongest; 0 keeps all", "2000"},
      {"--radius", "R", "Drop a pixel that has a stronger one within this distance along both axes", "1"},
      {"--quality", "Q", "Drop what scores under this share of the strongest", "0.01"},
      {"--threshold", "T", "FAST's least difference, in 255ths of white", "20"},
      {"--subpixel", "", "Move each corner to where its edges meet"},
      regionOption(),
  };
  return {
      .name = "corners",
      .summary = "Find corners by Harris, Shi-Tomasi or FAST",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + drawnReportOptions("json|csv|npy"),
      .examples = {"warpix corners photo.jpg --draw marked.png",
                   "warpix corners --method fast --max 500 --radius 8 frames/ -o corners/",
                   "warpix corners --subpixel --region board-mask.png board.png -o corners.csv"},
      .run = runCorners,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
