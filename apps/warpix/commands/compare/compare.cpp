#include <algorithm>
#include <cmath>

#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "core/text.hpp"
#include "io/file_status.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/compare/slack.hpp"

namespace warpix {
namespace {

PixelBounds ignoredBoxOf(const std::string& text) {
  const std::vector<double> box = parseNumberList(text).value_or(std::vector<double>());
  const auto isCoordinate = [](double value) {
    return std::fabs(value) <= kMaxSide && value == std::floor(value);
  };
  if (box.size() != 4 || !std::ranges::all_of(box, isCoordinate) || box[2] < 1 || box[3] < 1)
    throw UsageError("--ignore: expected X,Y,W,H in whole pixels with W and H of 1 or more, not '{}'", text);
  return {int(box[0]), int(box[1]), int(box[0] + box[2] - 1), int(box[1] + box[3] - 1)};
}

/// Empty if the flag is absent.
std::string parseReportPath(const FlagBase& flag) {
  if (!flag.given()) return "";
  const std::string& path = flag.text();
  const std::optional<FileStatus> status = statusOf(path);
  if (path.empty() || path == "-" || path.ends_with('/') || (status && status->isFolder))
    flag.reject("the name of a file");
  return path;
}

Destination parseDiffs(const FlagBase& flag) {
  Destination diffs(flag.text());
  const ImageFormat* format = findImageFormat(diffs.isFile() ? extensionOf(diffs.path()) : "png");
  if (diffs.isStdout() || format == nullptr || !isWritable(*format))
    flag.reject("a folder, or an image file such as diff.png");
  return diffs;
}

/// A count, or with %, a share.
double parseAmount(const FlagBase& flag) {
  const std::string_view text = flag.text();
  const bool share = text.ends_with('%');
  const double most = parseNumber(text.substr(0, text.size() - (share ? 1 : 0))).value_or(-1);
  if (most >= 0 && (share ? most <= 100 : std::isfinite(most) && most == std::floor(most))) return most;
  flag.reject("a whole number, or a share from 0% to 100%");
}

struct CompareStep : Step {
  Flag<double> tolerance = flags.value(
      "--tolerance T", "A sample or a number may be off by this much, in its own units", number(0), "0");
  Flag<int> slack =
      flags.value("--slack PIXELS", "An edge may move this far; a new or missing dot still differs",
                  wholeNumber(0, kMaxSlack), "0");
  Flag<double> maxDiffering = flags.value(
      "--max-differing N|P%", "Pass with up to this many differing pixels or numbers", parseAmount);
  Flag<double> minPsnr = flags.value("--min-psnr DB", "Pass with at least this PSNR", number());
  Flag<double> minSsim = flags.value("--min-ssim S", "Pass with at least this SSIM", number(-1, 1));
  FlagBase ignore{declared,
                  {.name = "--ignore",
                   .value = "X,Y,W,H",
                   .help = "Leave out this box; may be repeated",
                   .repeatable = true}};
  Flag<Channels> channels = flags.choice<Channels>(
      "--channels", "Convert both sides first",
      {{"grey", Channels::Grey}, {"rgb", Channels::Rgb}, {"rgba", Channels::Rgba}}, false);
  Flag<Colour> background =
      flags.value("--background V[,V,V]", "Flatten the alpha of both sides over this first", parseBackground);
  Flag<Destination> diffs =
      flags.value("--diff FILE|dir/", "Write a picture of where each failing pair differs", parseDiffs);
  Flag<std::string> html =
      flags.value("--html FILE", "Write a self-contained page that shows the failures", parseReportPath);
  Flag<std::string> junit = flags.value("--junit FILE", "Write the results as JUnit XML", parseReportPath);
  Flag<bool> update =
      flags.toggle("--update", "Copy the failing and new files over the goldens; delete nothing");

  void build(Pipeline& pipeline) const override {
    if (inputs.size() != 2) throw UsageError("compare takes GOLDEN and ACTUAL: two files or two folders");
    Criteria criteria{*tolerance, maxDiffering.get(),
                      maxDiffering.given() && maxDiffering.text().ends_with('%'), minPsnr.get(),
                      minSsim.get()};
    for (const std::string& box : ignore.words) criteria.ignored.push_back(ignoredBoxOf(box));
    criteria.slack = *slack;
    slack.needs(maxDiffering.given() || (!minPsnr.given() && !minSsim.given()), "on PSNR and SSIM");
    criteria.conversion.channels = channels.get();
    if (background.given()) criteria.conversion.background = *background;
    pipeline.sink = compareSink(
        CompareOptions{criteria, diffs.get().value_or(Destination(std::nullopt)), *html, *junit, *update});
  }
};

}  // namespace

Command compareCommand() {
  return {
      .name = "compare",
      .summary = "Check files or folders against their goldens",
      .usage = "GOLDEN ACTUAL",
      .examples = {"warpix compare golden/ actual/ --html report.html --junit report.xml",
                   "warpix compare a.png b.png --tolerance 2 --max-differing 0.1% --diff diff.png",
                   "warpix compare golden/ actual/ --update"},
      .makeStep = stepOf<CompareStep>,
  };
}

}  // namespace warpix
