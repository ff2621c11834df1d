#include <algorithm>

#include "commands/commands.hpp"
#include "commands/framework/planning.hpp"
#include "io/atomic_file.hpp"
#include "io/file_status.hpp"
#include "pipeline/compare/finding.hpp"
#include "pipeline/process.hpp"
#include "visualize/difference_picture.hpp"
#include "visualize/html_report.hpp"
#include "visualize/junit_report.hpp"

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

Options criteriaOptions() {
  return {
      {"--tolerance", "T", "A sample or a number may be off by this much, in its own units", "0"},
      {"--max-differing", "N|P%", "Pass with up to this many differing pixels or numbers"},
      {"--min-psnr", "DB", "Pass with at least this PSNR"},
      {"--min-ssim", "S", "Pass with at least this SSIM"},
      {.name = "--ignore",
       .value = "X,Y,W,H",
       .help = "Leave out this box; may be repeated",
       .repeatable = true},
  };
}

Criteria criteriaOf(const Arguments& arguments) {
  Criteria criteria{.tolerance = arguments.number("--tolerance", 0)};
  if (std::optional<std::string> text = arguments.optionalText("--max-differing")) {
    criteria.inPercent = text->ends_with('%');
    if (criteria.inPercent) text->pop_back();
    const double most = parseNumber(*text).value_or(-1);
    if (!(most >= 0 && (criteria.inPercent ? most <= 100 : std::isfinite(most) && most == std::floor(most))))
      arguments.reject("--max-differing", "a whole number, or a share from 0% to 100%");
    criteria.maxDiffering = most;
  }
  if (arguments.has("--min-psnr")) criteria.minPsnr = arguments.number("--min-psnr");
  if (arguments.has("--min-ssim")) criteria.minSsim = arguments.number("--min-ssim", -1, 1);
  for (const std::string& box : arguments.all("--ignore")) criteria.ignored.push_back(ignoredBoxOf(box));
  return criteria;
}

/// The file that a report's flag names, or nothing.
std::string reportPathOf(const Arguments& arguments, std::string_view flag) {
  if (!arguments.has(flag)) return "";
  std::string path = arguments.text(flag);
  const std::optional<FileStatus> status = statusOf(path);
  if (path.empty() || path == "-" || path.ends_with('/') || (status && status->isFolder))
    arguments.reject(flag, "the name of a file");
  return path;
}

/// One run of the command.
class GoldenComparison {
 public:
  explicit GoldenComparison(Invocation& call)
      : call_(call),
        criteria_(criteriaOf(call.arguments)),
        htmlPath_(reportPathOf(call.arguments, "--html")),
        junitPath_(reportPathOf(call.arguments, "--junit")),
        update_(call.arguments.has("--update")),
        writes_(!call.settings().dryRun) {
    const Destination diffs(call.arguments.optionalText("--diff"));
    diffFormat_ = findImageFormat(diffs.isFile() ? extensionOf(diffs.path()) : "png");
    if (call.arguments.has("--diff") &&
        (diffs.isStdout() || diffFormat_ == nullptr || !isWritable(*diffFormat_)))
      call.arguments.reject("--diff", "a folder, or an image file such as diff.png");
    pairs_ = findPairs({golden(), actual(), update_, diffs, {htmlPath_, junitPath_}});
  }

  int run() {
    const int exitCode = call_.runner.run(
        plannedInputs(), [&](Task& task) { judge(task); }, [&](const Outcome& outcome) { report(outcome); });
    if (writes_ && !junitPath_.empty()) junit_.write(junitPath_);
    if (writes_ && !htmlPath_.empty()) html_.write(htmlPath_, golden(), actual());
    return exitCode;
  }

 private:
  const std::string& golden() const { return call_.arguments.inputs().front(); }
  const std::string& actual() const { return call_.arguments.inputs().back(); }

  std::vector<Input> plannedInputs() const {
    std::vector<Input> inputs;
    std::vector<std::string> goldens;
    for (const FilePair& pair : pairs_) {
      inputs.push_back(pair.input());
      goldens.push_back(pair.golden.path);
    }
    OutputPlan plan(inputs, goldens);
    plan.add(htmlPath_, "--html");
    plan.add(junitPath_, "--junit");
    for (const FilePair& pair : pairs_) {
      plan.add(pair.diffPath, pair.name);
      if (update_ && !pair.golden.exists) plan.add(pair.golden.path, "a new golden");
    }
    settleOutputs(call_, plan);
    return inputs;
  }

  void judge(Task& task) const {
    const FilePair& pair = *std::ranges::lower_bound(pairs_, task.input().name, {}, &FilePair::name);
    const bool html = writes_ && !htmlPath_.empty();
    const bool diff = writes_ && !pair.diffPath.empty();
    const FindingNeeds needs = {.ssim = task.settings().json || criteria_.minSsim || html,
                                .pages = html || diff};
    Finding finding = examinePair(task, pair, criteria_, needs);
    recordFigures(finding, task.record());
    if (finding.mismatch.empty() && criteria_.admit(finding.figures)) return;
    task.record().setStatus(Status::Differs, describe(finding));

    if (needs.pages) {
      const ScopedTimer timer(task.profile(), "draw");
      const PairPictures pictures = takePictures(task.threads(), finding);
      if (html) task.text() = html_.render(task.threads(), pictures);
      if (diff && pictures.marks && pictures.golden) {
        const Image picture = paintMarks(task.threads(), *pictures.marks, *pictures.golden);
        writeFileAtomically(pair.diffPath, encodeImage(picture, *diffFormat_, task.threads()));
        task.record().set("diff", pair.diffPath);
      }
    }
    if (update_ && pair.actual.exists) accept(task, pair, finding);
  }

  /// Moves the pages out of the finding.
  PairPictures takePictures(ThreadPool& threads, Finding& finding) const {
    PairPictures pages{std::exchange(finding.golden, {}), std::exchange(finding.actual, {})};
    if (pages.golden && pages.actual && finding.mismatch.empty()) {
      const IgnoredArea ignored(pages.golden->shape(), criteria_.ignored);
      pages.marks = markPixels(threads, *pages.golden, *pages.actual, criteria_.tolerance, ignored);
    }
    return displayable(threads, std::move(pages));
  }

  void accept(Task& task, const FilePair& pair, const Finding& finding) const {
    // Equal bytes always pass, so a damaged file must never become a golden.
    if (!finding.mismatch.empty()) checkDecodes(task, pair.actual, pair.name);
    if (!writes_) return task.record().setStatus(Status::Differs, "would be updated: " + describe(finding));
    acceptActual(pair);
    task.record().setStatus(Status::Ok, "updated: " + describe(finding));
    task.record().setJson("updated", "true");
  }

  void report(const Outcome& outcome) {
    const Record& record = outcome.record;
    if (call_.settings().json) {
      writeStdout(record.line());
    } else if (record.status() != Status::Error && !record.message().empty()) {
      writeStdout(printable(outcome.input.name + ": " + record.message()) + '\n');
    }
    if (!junitPath_.empty()) junit_.add(record);
    if (!htmlPath_.empty()) html_.add(record, outcome.text);
  }

  Invocation& call_;
  Criteria criteria_;
  std::string htmlPath_;
  std::string junitPath_;
  bool update_;
  bool writes_;
  const ImageFormat* diffFormat_ = nullptr;
  std::vector<FilePair> pairs_;
  JunitReport junit_;
  HtmlReport html_;
};

int runCompare(Invocation& call) {
  if (call.arguments.inputs().size() != 2)
    throw UsageError("compare takes GOLDEN and ACTUAL: two files or two folders");
  return GoldenComparison(call).run();
}

}  // namespace

Command compareCommand() {
  const Options outputs = {
      {"--diff", "FILE|dir/", "Write a picture of where each failing pair differs"},
      {"--html", "FILE", "Write a self-contained page that shows the failures"},
      {"--junit", "FILE", "Write the results as JUnit XML"},
      {"--update", "", "Copy the failing and new files over the goldens; delete nothing"},
  };
  return {
      .name = "compare",
      .summary = "Check files or folders against their goldens",
      .usage = "GOLDEN ACTUAL",
      .options = criteriaOptions() + outputs,
      .examples = {"warpix compare golden/ actual/ --html report.html --junit report.xml",
                   "warpix compare a.png b.png --tolerance 2 --max-differing 0.1% --diff diff.png",
                   "warpix compare golden/ actual/ --update"},
      .run = runCompare,
  };
}

}  // namespace warpix
